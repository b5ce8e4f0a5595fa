#include "CplusplusFactor/grid/dry_run.h"

#include <cmath>
#include <map>

#include "CplusplusFactor/grid/courier.h"
#include "CplusplusFactor/grid/rank_factors.h"
#include "CplusplusFactor/grid/tree_cutter.h"
#include "comm/grid.h"
#include "sparse/grouping.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

constexpr double row_weight =
    4;  // A row of A and of the vectors takes about the memory of this many entries.

// The memory that no Device counts, as measured on meshes: for each row of a rank, for the buffers of each
// thread's BLAS, and for each row and each entry of the whole matrix while rank 0 orders it.
constexpr double host_row_bytes = 110, blas_bytes = 2e6;
constexpr double ordering_row_bytes = 80, ordering_entry_bytes = 15;
constexpr double doubling_row_bytes = 18;  // More for each doubling of the threads that order.
// More if rank 0 scales the matrix too, as a gap in the diagonal demands.
constexpr double matching_row_bytes = 35;
// An unsymmetric pattern is copied twice: with its transpose added, and without its singletons.
constexpr double graph_row_bytes = 16, graph_entry_bytes = 10;

// Rank 0 borrows the cores of the other ranks on its node, which is taken to be like this one.
double ordering_bytes(const Pattern& a, int ranks) {
  const bool matches =
      first_where(a.order(), row_grain, [&](Index i) { return a.find(i, i) == none; }) != none;
  const bool copies = !has_symmetric_pattern(a);
  const double row = ordering_row_bytes + doubling_row_bytes * std::log2(pooled_threads(ranks)) +
                     (matches ? matching_row_bytes : 0) + (copies ? graph_row_bytes : 0);
  return row * a.order() +
         (ordering_entry_bytes + (copies ? graph_entry_bytes : 0)) * static_cast<double>(a.entries());
}

struct PlannedRank {
  PlannedRank(const TreeCutter& cutter, int rank, bool gpu, Index tile)
      : tiled(cut(cutter, rank), gpu, tile) {}

  static std::shared_ptr<const Tree> cut(const TreeCutter& cutter, int rank) {
    TreePart part = cutter.cut(rank);
    part.number_positions(nullptr);
    return std::make_shared<const Tree>(std::move(part).join());
  }

  TiledTree tiled;
  PlacedEntries placed;
  std::optional<RankPlan> plan;
};

// What would pass along one rank's route.
struct Traffic {
  Count departing = 0, arriving = 0, kept = 0;

  Count buffer() const { return departing + arriving - kept; }
};

class TrafficCounts {
 public:
  TrafficCounts(Index order, int ranks) : order_(order), by_rank_(ranks) {}

  int owner(Index row) const {
    return static_cast<int>((Count{row + 1} * std::ssize(by_rank_) - 1) / order_);
  }
  void add(int from, int to, Count items) {
    by_rank_[from].departing += items;
    by_rank_[to].arriving += items;
    by_rank_[to].kept += from == to ? items : 0;
  }
  const Traffic& operator[](int rank) const { return by_rank_[rank]; }

 private:
  Index order_;
  std::vector<Traffic> by_rank_;
};

}  // namespace

// Makes each rank's plan and its dry run just as that rank would. The threads plan several ranks at a time.
template <class T>
Array<Prediction> predict_ranks(Backend<T>& backend, const Tree& tree, const Pattern& a,
                                const DryRun& request) {
  const arborlu_grid& shape = request.shape;
  const Index tile = request.tile;
  const Symmetry symmetry = request.symmetry;
  Device& device = backend.device();
  const Tuning& tuning = backend.tuning();
  const int ranks = shape.rows * shape.columns * shape.layers;
  const TreeCutter cutter(tree, {shape, is_symmetric(symmetry), tile});
  const WholePattern whole_pattern(a, tree);
  TrafficCounts entries(a.order(), ranks), rows = entries, slices = entries;
  const Count before = device.held();  // What the back end keeps of the first share is part of each.
  Array<arborlu_share> shares;
  Array<Count> arenas;
  while (length(shares) < ranks) {
    const int first = length(shares);
    std::vector<std::optional<PlannedRank>> planned(std::min(omp_get_max_threads(), ranks - first));
    parallel_for(length(planned), 1, [&](int k) {
      auto& [tiled, placed, plan] = planned[k].emplace(cutter, first + k, device.is_gpu(), tile);
      placed = pick_entries(tiled, first + k, whole_pattern, is_symmetric(symmetry));
      plan.emplace(tiled, placed, symmetry, first + k, tuning,
                   Blocking{tile, tuning.block, tuning.dense_block});
    });
    for (const std::optional<PlannedRank>& own : planned) {
      const int rank = length(shares);
      for (const auto& source : own->placed.sources) entries.add(entries.owner(source.rank), rank, 1);
      std::map<int, Count> legs;
      for (const Index p : solved_positions(own->tiled, rank))
        ++legs[rows.owner(own->tiled.tree->share->rows[p])];
      for (const auto& [from, count] : legs) {
        rows.add(from, rank, count);
        slices.add(from, rank, std::min(count, Courier<T>::slice_rows(device, request.columns)));
      }
      const FrontEntries<T> values(backend, own->placed.pattern);
      const RankFactors<T> factors(backend, *own->plan, values, rank, a.order());
      shares.push_back(factors.share());
      arenas.push_back(own->plan->local.arena_size);
      const Count copy = even_block(a.order(), rank, ranks).size() * request.copied_row_bytes;
      const Count work = factors.solve().work_size(TriangularSolve<T>::width_for(request.columns));
      shares.back().peak_bytes =
          static_cast<double>(device.held() - before + factors.bytes_needed(request.columns) +
                              (copy <= work * Count{sizeof(T)} ? 0 : copy));
    }
  }
  Array<Prediction> predictions;
  for (int rank = 0; rank < ranks; ++rank) {
    const Range block = even_block(a.order(), rank, ranks);
    const Count own = a.start[block.end] - a.start[block.begin];
    const double part =
        (own + row_weight * block.size()) / std::max(a.entries() + row_weight * a.order(), 1.0);
    const Count lists = own + entries[rank].arriving + rows[rank].departing + rows[rank].arriving;
    const Count buffer = std::max(entries[rank].buffer() <= arenas[rank] ? 0 : entries[rank].buffer(),
                                  slices[rank].buffer() * request.columns);
    arborlu_share share = shares[rank];
    share.peak_bytes += part * static_cast<double>(request.matrix_bytes) +
                        static_cast<double>(lists * sizeof(Index) + buffer * sizeof(T));
    share.sent_bytes += static_cast<double>((entries[rank].departing - entries[rank].kept) * sizeof(T));
    const double whole = rank > 0 ? 0 : ordering_bytes(a, ranks);
    const double lists_of_rows = host_row_bytes * static_cast<double>(block.size() + rows[rank].arriving) / 2;
    predictions.push_back(
        {share, lists_of_rows + std::max(share.peak_bytes + blas_bytes * omp_get_max_threads(), whole)});
  }
  return predictions;
}

ARBORLU_INSTANTIATE(predict_ranks);

}  // namespace arborlu::detail
