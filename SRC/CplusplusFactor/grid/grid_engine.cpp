#include "CplusplusFactor/grid/grid_engine.h"

#include "CplusplusFactor/functors/row_functor.h"
#include "CplusplusFactor/grid/courier.h"
#include "CplusplusFactor/grid/grid_search.h"
#include "CplusplusFactor/grid/rank_factors.h"

namespace arborlu::detail {
namespace {

// Between the ranks' blocks of a vector and the positions that they solve for.
struct VectorRoute {
  VectorRoute(const TreeShare& share, const Array<Index>& positions, const Array<Index>& lines,
              Mirrors& mirror)
      : host(plan(share, positions, lines)), on_device(host, mirror) {}

  static Route<Index> plan(const TreeShare& share, const Array<Index>& positions, const Array<Index>& lines) {
    Array<Index> wanted(positions.size());
    std::ranges::transform(positions, wanted.begin(), [&](Index p) { return lines[p]; });
    Route<Index> route = route_rows(*share.halo, wanted);
    for (Index& k : route.placed) k = positions[k];
    return route;
  }

  Route<Index> host;
  RowRoute on_device;
};

template <class T>
class GridFactorization final : public Factorization<T> {
 public:
  GridFactorization(Backend<T>& backend, Grid& grid, std::shared_ptr<const Tree> tree, const Pattern& a,
                    Symmetry symmetry, const Blocking& blocking, Compressor<T> compressor)
      : backend_(backend),
        ranks_(grid.ranks),
        symmetry_(symmetry),
        blocking_(blocking),
        compressor_(std::move(compressor)),
        tiled_(std::move(tree), backend.device().is_gpu(), blocking.tile),
        placed_(place_entries(*tiled_.tree, a, is_symmetric(symmetry), SharedClaims::to_group,
                              std::bind_front(&TiledTree::owner, &tiled_))),
        entry_route_({ranks_, std::exchange(placed_.sources, {})}, backend.device(), a.entries()),
        entries_(backend, placed_.pattern),
        mirror_(backend.device()),
        courier_(backend, ranks_) {
    const TreeShare& share = *tiled_.tree->share;
    const Array<Index> positions = solved_positions(tiled_, ranks_.rank());
    rows_.emplace(share, positions, share.rows, mirror_);
    if (ranks_.any(share.rows != share.columns)) columns_.emplace(share, positions, share.columns, mirror_);
    adopt(make_rank_plan(0));
    grid.share = factors_->share();
    grid.share->sent_bytes += static_cast<double>(entry_route_.legs().first_arrival() * Count{sizeof(T)});
  }

  FactorCounts counts() const override { return factors_->counts(); }
  Count bytes_needed(Index columns) const override {
    return factors_->bytes_needed(columns) +
           std::max({courier_.bytes_needed(entry_route_, plan_->local.arena_size),
                     courier_.bytes_needed(route(false).legs, columns),
                     courier_.bytes_needed(route(true).legs, columns)});
  }
  int factor(const ScaledMatrix<T>& a) override {
    courier_.fetch_scaled(entry_route_, a, entries_.values(), factors_->arena());
    return factors_->factor(ranks_);
  }
  PivotValues<T> pivots() override { return factors_->pivots(ranks_); }
  AnyStoredFactors<T> stored() override { return factors_->stored(); }
  std::span<std::byte> idle_memory() override { return std::as_writable_bytes(factors_->solve().work()); }
  bool has_update() const override { return plan_->complement.has_value(); }
  Columns<const T> last_update() override { return factors_->complement(ranks_); }

  // The vectors are scaled where their rows are, so no rank needs the scales of another.
  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    TriangularSolve<T>& solve = factors_->begin_solve(operation, columns);
    const auto move = [&](bool inward, Columns<T> block) {
      const bool of_columns = inward == solve.is_transposed();
      const RowRoute& own = route(of_columns);
      const typename Courier<T>::Visit at_block = [&](const Leg& leg, Columns<T> box) {
        backend_.for_rows(leg.count, columns,
                          MoveScaled<T>{block, own.sent + leg.first, box, nullptr,
                                        of_columns ? a.column_scale : a.row_scale, false, inward});
      };
      const typename Courier<T>::Visit at_fronts = [&](const Leg& leg, Columns<T> box) {
        solve.exchange(box, static_cast<Index>(leg.count), own.placed + leg.first, entries_.ones(), inward);
      };
      courier_.carry(own.legs, !inward, columns, inward ? at_block : at_fronts,
                     inward ? at_fronts : at_block);
    };
    move(true, {const_cast<T*>(b.values), b.ld});
    factors_->sweep(ranks_, columns);
    move(false, x);
  }

  // This is not collective. The shared fronts need memory beside the updates of the subtrees' roots, so the
  // subtrees' arena may have to shrink by more than `bytes`.
  void spill(Count bytes) override {
    constexpr double shrink = 0.8;
    if (factors_->is_allocated() || compressor_) return;
    const Count target = plan_->local.arena_size - divide_up<Count>(bytes, sizeof(T));
    for (Count limit = target; limit > 0;) {
      auto plan = make_rank_plan(limit);
      if (plan->local.arena_size <= target) return adopt(std::move(plan));
      if (plan->subtree_arena > limit) return;
      limit = static_cast<Count>(shrink * static_cast<double>(plan->subtree_arena));
    }
  }

 private:
  const RowRoute& route(bool of_columns) const {
    return (of_columns && columns_ ? columns_ : rows_)->on_device;
  }

  std::unique_ptr<RankPlan> make_rank_plan(Count spill_limit) const {
    return std::make_unique<RankPlan>(tiled_, placed_, symmetry_, ranks_.rank(),
                                      tuning_for(backend_, compressor_), blocking_, spill_limit);
  }
  void adopt(std::unique_ptr<RankPlan> plan) {
    factors_.reset();
    plan_ = std::move(plan);
    factors_ = std::make_unique<RankFactors<T>>(backend_, *plan_, entries_, ranks_.rank(),
                                                tiled_.tree->share->halo->order(), compressor_);
  }

  Backend<T>& backend_;
  const Communicator& ranks_;
  Symmetry symmetry_;
  Blocking blocking_;
  Compressor<T> compressor_;
  TiledTree tiled_;
  PlacedEntries placed_;
  EntryRoute entry_route_;
  FrontEntries<T> entries_;
  std::optional<VectorRoute> rows_, columns_;  // The second only where it would differ.
  Mirrors mirror_;
  Courier<T> courier_;
  std::unique_ptr<RankPlan> plan_;
  std::unique_ptr<RankFactors<T>> factors_;
};

template <class T>
class GridEngine final : public Engine<T> {
 public:
  GridEngine(Backend<T>& backend, Grid& grid, Index tile, Compressor<T> compressor)
      : backend_(backend), grid_(grid), tile_(tile), compressor_(std::move(compressor)) {}

  std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a,
                                         EntryLines /*lines*/, Symmetry symmetry) override {
    const auto minimum = [&](Index width) { return static_cast<Index>(grid_.ranks.minimum(width)); };
    const Blocking blocking{tile_, minimum(backend_.tuning().block), minimum(backend_.tuning().dense_block)};
    return std::make_unique<GridFactorization<T>>(backend_, grid_, std::move(tree), a, symmetry, blocking,
                                                  compressor_);
  }

  std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern, const ScaledMatrix<T>& a,
                                     const SearchRequest& request) override {
    return search_on_grid(backend_, tree, pattern, a, request,
                          {grid_.shape, is_symmetric(request.symmetry), tile_});
  }

 private:
  Backend<T>& backend_;
  Grid& grid_;
  Index tile_;
  Compressor<T> compressor_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> make_grid_engine(Backend<T>& backend, Grid& grid, Index tile,
                                            Compressor<T> compressor) {
  return std::make_unique<GridEngine<T>>(backend, grid, tile, std::move(compressor));
}

ARBORLU_INSTANTIATE(make_grid_engine);

}  // namespace arborlu::detail
