#include "CplusplusFactor/cpu/cpu_backend.h"

#include <map>

#include "CplusplusFactor/cpu/dense.h"
#include "CplusplusFactor/cpu/fronts.h"
#include "CplusplusFactor/cpu/rows.h"
#include "CplusplusFactor/cpu/runs.h"
#include "CplusplusFactor/cpu/small_front.h"
#include "CplusplusFactor/cpu/sweeper.h"
#include "CplusplusFactor/cpu/teams.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Count parts_per_thread = 3, most_parts = 32;
constexpr Index narrowest_part = 32;  // BLAS would spend most of its time on a narrower one in packing.

// One of several nearly equal parts.
struct Part {
  Index number, count;

  // The last parts may be empty.
  Range of(Range whole, Index least) const {
    const Index size = std::max(round_up(divide_up(whole.size(), count), 8), least);
    return {std::min(whole.begin + number * size, whole.end),
            std::min(whole.begin + (number + 1) * size, whole.end)};
  }
};

Tuning cpu_tuning(int threads) {
  const bool many = threads > 4;
  Tuning tuning;
  tuning.fused_sizes = {small_front};
  tuning.subtree_size = Tuning::unlimited;
  tuning.subtree_share = 1.0 / (8 * threads);  // Enough runs to even out the threads' loads.
  // Less is not worth waking a thread for. One thread has nothing to share, and takes a small tree as one
  // run.
  tuning.subtree_floor = threads == 1 ? 1e9 : 1e6;
  tuning.workers = threads;
  tuning.groups = many ? 1 : 4;     // Groups save memory, but have work for only a few threads.
  tuning.block = many ? 128 : 256;  // One thread factors a diagonal block while the others wait.
  tuning.dense_block = tuning.block;
  // BLAS packs its operands anew for each tile, so tiles are as large as the threads allow.
  tuning.gemm_tile = many ? TileShape{384, 256} : TileShape{768, 512};
  tuning.shared_product = threads == 1 ? tuning.gemm_tile : TileShape{1536 * threads, 1024};
  tuning.trsm_rows = 256;
  tuning.search_whole = 128;
  return tuning;
}

template <class T>
class CpuBackend final : public Backend<T> {
 public:
  using Backend<T>::Backend;
  using Backend<T>::tuning;

  void marshal(Index count, const Marshaller<T>& functor) override {
    std::visit([&](const auto& f) { parallel_for(count, 1024, f); }, functor);
  }

  void for_each(Count rows, Index columns, const VectorFunctor<T>& functor) override {
    run_vector_functor<T>(rows, columns, functor);
  }
  void for_rows(Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima) override {
    run_row_functor(rows, columns, functor, maxima);
  }

  void for_teams(Index tasks, Index rows, const TeamFunctor<T>& functor) override {
    run_teams<T>(tasks, rows, functor);
  }

  void take_entries(const FrontView<T>& /*view*/, EntryIndex slots, const FillSlots<T>& fill) override {
    entries_ = {{sources_in(fill), slots}, fill.values, fill.row_scale, fill.column_scale};
  }
  void complete_arena(const FrontView<T>& view) override {
    if (const std::shared_ptr<Runs<T>> runs = runs_of(view)) runs->complete_arena(view);
  }

  void factor_fused(const FrontView<T>& view, const Batch& batch) override {
    const std::shared_ptr<Runs<T>> runs = runs_of(view);
    parallel_for(batch.runs.size(), 1, [&](Index r) {
      advance_by(0);  // The call may be cancelled between runs, and between tiles.
      const Index run = batch.runs.begin + r;
      if (runs) return runs->factor(view, entries_, run);
      for (Index k = view.run_start[run]; k < view.run_start[run + 1]; ++k)
        factor_front(view, entries_, k, tuning().fused_sizes.back());
    });
  }

  void complete_panels(const FrontView<T>& view, const Batch& batch) override {
    parallel_for(batch.fronts.size(), 1,
                 [&](Index k) { add_entries(view, entries_, view.fronts[batch.fronts.begin + k]); });
  }

  void factor_diagonals(const FrontView<T>& view, const LuOp<T>* ops, Index count) override {
    parallel_for(count, 1, [&](Index k) { factor_block(view.pivoting, ops[k]); });
  }
  void solve_panels(const FrontView<T>& view, TileList<TrsmOp<T>> list) override {
    share_tiles(list.count, [&](Count t, Part part) {
      solve_tile(view, list.ops[list.tiles[t].op], list.tiles[t].number, part);
    });
  }
  void update(const FrontView<T>& view, TileList<GemmOp<T>> list) override {
    share_tiles(list.count, [&](Count t, Part part) {
      update_tile(view, list.ops[list.tiles[t].op], list.tiles[t].number, part);
    });
  }
  void assemble(const FrontView<T>& view, TileList<GemmOp<T>> list) override { update(view, list); }

  void factor_diagonal(const FrontView<T>& view, const LuOp<T>& op) override {
    factor_block(view.pivoting, op);
  }
  void solve_panel(const FrontView<T>& view, const TrsmOp<T>& op) override {
    share_tiles(tile_count(op, tuning().trsm_rows),
                [&](Index t, Part part) { solve_tile(view, op, t, part); });
  }
  void update(const FrontView<T>& view, const GemmOp<T>& op) override {
    share_tiles(tile_count(op, tuning().gemm_tile),
                [&](Index t, Part part) { update_tile(view, op, t, part); });
  }

  // A plan's runs serve its factorizations too, and last as long as its sweeper.
  std::unique_ptr<Sweeper<T>> make_sweeper(const Plan& plan) override {
    const auto runs = std::make_shared<Runs<T>>(this->device(), plan);
    std::erase_if(runs_, [](const auto& known) { return known.second.expired(); });
    runs_[plan.fronts.data()] = runs;
    return cpu::make_sweeper<T>(plan, runs);
  }

 private:
  // Null unless the view's plan has a sweeper.
  std::shared_ptr<Runs<T>> runs_of(const FrontView<T>& view) const {
    const auto known = runs_.find(view.fronts);
    return known != runs_.end() ? known->second.lock() : nullptr;
  }

  // Near the root there are too few tiles for the threads, so each is cut into parts. Their number depends on
  // the plan's threads, and not on those of this call, so that results repeat.
  template <class Work>
  void share_tiles(Count tiles, Work work) const {
    const Index threads = tuning().workers;
    const auto parts = static_cast<Index>(
        threads == 1
            ? 1
            : std::clamp<Count>(parts_per_thread * threads / std::max<Count>(tiles, 1), 1, most_parts));
    parallel_for(tiles * parts, 1, [&](Count k) {
      advance_by(0);
      work(k / parts, Part{static_cast<Index>(k % parts), parts});
    });
  }

  void solve_tile(const FrontView<T>& view, const TrsmOp<T>& op, Index number, Part part) const {
    const Index first = number * tuning().trsm_rows;
    (part.count > 1
         ? solve_shared_rows<T>
         : solve_rows<T>)(view.pivoting, op,
                          part.of({first, std::min(first + tuning().trsm_rows, op.rows)}, narrowest_part));
  }

  void update_tile(const FrontView<T>& view, const GemmOp<T>& op, Index number, Part part) const {
    const TileShape shape = tuning().gemm_tile;
    const auto [row, column] = tile_corner(op, shape, number);
    const Index down = part.count >= 8 ? 2 : 1, across = part.count / down;
    const Range rows =
        Part{part.number / across, down}.of({row, std::min(row + shape.rows, op.m)}, 2 * narrowest_part);
    const Range columns = Part{part.number % across, across}.of(
        {column, std::min(column + shape.columns, op.n)}, narrowest_part);
    if (!op.lower || rows.end > columns.begin) update_part(view, op, rows, columns);
  }

  std::map<const Front*, std::weak_ptr<Runs<T>>> runs_;  // By their plan's fronts.
  Entries<T> entries_{};                                 // Of the factorization in progress.
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, Index tile) {
  return std::make_unique<CpuBackend<T>>(device, shrunk(cpu_tuning(omp_get_max_threads()), tile));
}

#define INSTANTIATE(T) template std::unique_ptr<Backend<T>> make_backend<T>(Device&, Index);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cpu
