// What the drivers ask of a CPU or a GPU. Pointers are into the device's memory, and calls only queue work.
#pragma once

#include "CplusplusFactor/batch_factorize_marshall.h"
#include "CplusplusFactor/functors/grid.h"
#include "CplusplusFactor/search_front.h"
#include "CplusplusFactor/sweep.h"
#include "device/device.h"
#include "plan/plan.h"

namespace arborlu::detail {

template <class T>
using VectorFunctor = std::variant<FillSlots<T>, Exchange<T>, DivideByPivots<T>, MultiplyByPivots<T>,
                                   MoveRows<T>, MoveEntries<T>, PickEntries<T>, PlaceEntries<T>>;

template <class T>
// This is defined in functors/row_functor.h, so that the factorization's sources need not parse it.
struct RowFunctor;

template <class T>
using TeamFunctor = std::variant<AssembleForSearch<T>, SearchPanels<T>, SubstituteInTile<T>>;

// The solve kernels, with whatever they have prepared for one plan.
template <class T>
class Sweeper {
 public:
  virtual ~Sweeper() = default;
  virtual Count bytes_needed(Index /*width*/) const { return 0; }  // Beyond what is held now.
  virtual bool divides() const { return false; }  // Whether it takes sweeps that have divisors.
  virtual void begin_sweep(Index /*width*/) {}
  virtual void forward(const Sweep<T>& sweep, Index level) = 0;
  virtual void backward(const Sweep<T>& sweep, Index level) = 0;
};

template <class T>
class Backend {
 public:
  Backend(Device& device, Tuning tuning) : device_(device), tuning_(std::move(tuning)) {}
  virtual ~Backend() = default;

  Device& device() const { return device_; }
  const Tuning& tuning() const { return tuning_; }

  // Runs a functor for 0 .. count - 1.
  virtual void marshal(Index count, const Marshaller<T>& functor) = 0;
  virtual void for_each(Count rows, Index columns, const VectorFunctor<T>& functor) = 0;
  // `maxima` has one entry for each column, and is needed only by functors that have maxima.
  virtual void for_rows(Count rows, Index columns, const RowFunctor<T>& functor,
                        Maxima* maxima = nullptr) = 0;
  // Gives each task a team that suits fronts of `rows` rows.
  virtual void for_teams(Index tasks, Index rows, const TeamFunctor<T>& functor) = 0;

  // Gives a view's fronts the entries of A. The functor's arrays may be read until the factorization ends.
  virtual void take_entries(const FrontView<T>& /*view*/, EntryIndex entries, const FillSlots<T>& fill) {
    for_each(entries, 1, fill);
  }
  // A back end may keep some factors elsewhere. Anything but a sweep must call this before it reads the
  // arena.
  virtual void complete_arena(const FrontView<T>& /*view*/) {}

  // Takes each front of a fused batch from assembly to update.
  virtual void factor_fused(const FrontView<T>& view, const Batch& batch) = 0;

  // For a back end that has tasks. They assemble the fronts too, so it gets no operation with a gather.
  virtual void sort_slots(const SlotSort& /*sort*/) {}
  virtual void scale_spots(Spot* /*spots*/, EntryIndex /*count*/, const FillSlots<T>& /*scaling*/) {}
  virtual void run_tasks(const FrontView<T>& /*view*/, const TaskView<T>& /*list*/) {}

  // For any other. The first runs only the gathers, and the second adds A's entries to the panels.
  virtual void assemble(const FrontView<T>& /*view*/, TileList<GemmOp<T>> /*list*/) {}
  virtual void complete_panels(const FrontView<T>& /*view*/, const Batch& /*batch*/) {}

  // Variable-size batches. Diagonal blocks are at most 64 wide on a GPU, and tuning().block is no more.
  virtual void factor_diagonals(const FrontView<T>& view, const LuOp<T>* ops, Index count) = 0;
  virtual void solve_panels(const FrontView<T>& view, TileList<TrsmOp<T>> list) = 0;
  virtual void update(const FrontView<T>& view, TileList<GemmOp<T>> list) = 0;

  // The same kernels for one large operation. A block wider than tuning().block must be general or definite,
  // have no null or 2 x 2 pivots, and be at most tuning().dense_block wide. solve_panel must be given a whole
  // block, just as it was factored. Call prepare_dense before the first of these calls.
  virtual void prepare_dense() {}
  virtual void factor_diagonal(const FrontView<T>& view, const LuOp<T>& op) = 0;
  virtual void solve_panel(const FrontView<T>& view, const TrsmOp<T>& op) = 0;
  virtual void update(const FrontView<T>& view, const GemmOp<T>& op) = 0;

  // The plan must outlive the result.
  virtual std::unique_ptr<Sweeper<T>> make_sweeper(const Plan& plan) = 0;

 private:
  Device& device_;
  Tuning tuning_;
};

// For tests: shrinks a tuning, so that fronts of a few times `tile` rows take every path. 0 changes nothing.
inline Tuning shrunk(Tuning tuning, Index tile) {
  if (tile == 0) return tuning;
  tile = std::max(tile, 2);
  auto& sizes = tuning.fused_sizes;
  while (sizes.size() > 1 && sizes[sizes.size() - 2] >= tile) sizes.pop_back();
  sizes.back() = std::min(sizes.back(), tile);
  tuning.subtree_size = std::min(tuning.subtree_size, tile);
  tuning.search_whole = std::min(tuning.search_whole, tile);
  tuning.block = std::min(tuning.block, tile);
  tuning.dense_block = std::min(tuning.dense_block, 2 * tuning.block);
  tuning.dense_pivots = std::min(tuning.dense_pivots, 3 * tuning.block);
  tuning.wide_pivots = std::min(tuning.wide_pivots, 4 * tuning.block);
  return tuning;
}

}  // namespace arborlu::detail
