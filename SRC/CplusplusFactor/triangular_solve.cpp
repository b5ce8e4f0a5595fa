#include "CplusplusFactor/triangular_solve.h"

#include "CplusplusFactor/functors/row_functor.h"
#include "plan/stages.h"

namespace arborlu::detail {

template <class T>
TriangularSolve<T>::TriangularSolve(Backend<T>& backend, const Plan& plan, const FrontView<T>& view,
                                    Index order, const Spill<T>& spill, std::shared_ptr<Sweeper<T>> sweeper)
    : backend_(backend),
      plan_(plan),
      view_(view),
      spill_(spill),
      by_stage_(sweeper || plan.tree->stages.empty() || plan.schedule.stage_start.size() > 2
                    ? std::nullopt
                    : std::optional(plan_sweeps_by_stage(plan))),
      row_position_(order > 0 ? invert(plan.tree->row_order, order) : Array<Index>()),
      mirror_(backend.device()),
      sweeper_(sweeper ? std::move(sweeper) : backend.make_sweeper(by_stage_ ? *by_stage_ : plan)) {
  const Tree& tree = *plan.tree;
  rows_ = {mirror_(tree.row_list), mirror_(plan.row_inboxes.starts), mirror_(plan.row_inboxes.slots),
           mirror_(row_position_)};
  columns_ = rows_;
  if (!tree.column_list.empty())
    columns_ = {mirror_(tree.column_list), mirror_(plan.column_inboxes.starts),
                mirror_(plan.column_inboxes.slots), rows_.position};
  if (tree.column_order != tree.row_order) {
    column_position_ = invert(tree.column_order, order);
    columns_.position = mirror_(column_position_);
  }
  for (const auto& [side, own] :
       {std::tie(rows_, plan.assembly->row_couplings), std::tie(columns_, plan.assembly->column_couplings)})
    std::tie(side.targets, side.term_start, side.terms) =
        std::tuple(mirror_(own.targets), mirror_(own.start), mirror_(own.terms));
  if (!by_stage_) return;
  fronts_ = mirror_(by_stage_->fronts);
  run_start_ = mirror_(by_stage_->schedule.run_start);
}

template <class T>
Count TriangularSolve<T>::bytes_needed(Index columns) const {
  return work_.bytes_to_reserve(work_size(width_for(columns))) + sweeper_->bytes_needed(width_for(columns));
}

template <class T>
Sweep<T> TriangularSolve<T>::sweep(bool upper) const {
  const Side& side = upper ? columns_ : rows_;
  return {.fronts = by_stage_ ? fronts_ : view_.fronts,
          .run_start = by_stage_ ? run_start_ : view_.run_start,
          .arena = view_.arena,
          .upper = upper,
          .list = side.list,
          .inbox_starts = side.inbox_starts,
          .inbox_slots = side.inbox_slots,
          .x = work_.data(),
          .inbox = work_.data() + Count{plan_.tree->positions()} * width_,
          .width = width_};
}

template <class T>
T* TriangularSolve<T>::begin(Index columns) {
  count_ = columns;
  width_ = width_for(columns);
  if (work_.size() < work_size(width_)) recorded_.clear();  // Recordings hold the old addresses.
  return work_.reserve(backend_.device(), work_size(width_));
}

// A^H x = b is solved as A^T conj(x) = conj(b). A symmetric A equals its transpose, and the transpose of a
// Hermitian A is its conjugate, so neither needs transposed sweeps.
template <class T>
void TriangularSolve<T>::begin(arborlu_operation operation, Index columns) {
  transposed_ = operation != ARBORLU_NO_TRANSPOSE && !is_symmetric(plan_.symmetry);
  conjugated_ = operation == (is_hermitian(plan_.symmetry) ? ARBORLU_TRANSPOSE : ARBORLU_CONJUGATE_TRANSPOSE);
  begin(columns);
}

// The backward sweep of a Hermitian matrix leaves the conjugate of the solution.
template <class T>
void TriangularSolve<T>::exchange(Columns<T> outside, Index rows, const Index* position, const double* scale,
                                  bool inward) {
  backend_.for_each(rows, divide_up(count_, column_group),
                    Exchange<T>{outside, work_.data(), position, scale, count_, width_,
                                conjugated_ != (!inward && is_hermitian(plan_.symmetry)), inward});
}

template <class T>
void TriangularSolve<T>::load(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b,
                              Index columns) {
  begin(operation, columns);
  exchange({const_cast<T*>(b.values), b.ld}, length(row_position_), positions(transposed_),
           transposed_ ? a.column_scale : a.row_scale, true);
}

template <class T>
void TriangularSolve<T>::forward() {
  run_sweep(transposed_, true);
  if (is_symmetric(plan_.symmetry)) divide();
}

template <class T>
void TriangularSolve<T>::divide() {
  backend_.for_each(plan_.tree->eliminated(), divide_up(width_, column_group),
                    DivideByPivots<T>{view_.pivoting, work_.data(), width_});
}

template <class T>
void TriangularSolve<T>::backward() {
  run_sweep(!transposed_ && !is_symmetric(plan_.symmetry), false);
}

template <class T>
void TriangularSolve<T>::store(const ScaledMatrix<T>& a, Columns<T> x) {
  exchange(x, length(row_position_), positions(!transposed_), transposed_ ? a.row_scale : a.column_scale,
           false);
}

template <class T>
void TriangularSolve<T>::solve(const ScaledMatrix<T>& a) {
  run_recorded(transposed_, Part::whole, [this, a, transposed = transposed_] {
    if (!plan_.tree->stages.empty()) return solve_stages(a, transposed);
    const bool symmetric = is_symmetric(plan_.symmetry);
    sweep_stage(sweep(transposed), true, 0);
    Sweep<T> back = sweep(!transposed && !symmetric);
    if (sweeper_->divides())
      back.divisors = view_.pivoting;
    else if (symmetric)
      divide();
    sweep_stage(back, false, 0);
  });
}

// The transpose is block upper triangular, so its stages go in the opposite order.
template <class T>
void TriangularSolve<T>::solve_stages(const ScaledMatrix<T>& a, bool transposed) {
  const Side& side = transposed ? columns_ : rows_;
  const Array<Count>& start =
      (transposed ? plan_.assembly->column_couplings : plan_.assembly->row_couplings).stage_start;
  for (Index k = 0, stages = length(start) - 1; k < stages; ++k) {
    const Index s = transposed ? stages - 1 - k : k;
    if (const auto count = static_cast<Index>(start[s + 1] - start[s]); count > 0)
      backend_.for_rows(
          count, width_,
          SubtractCouplings<T>{side.targets + start[s], side.term_start + start[s], side.terms, a.values,
                               a.rows, a.columns, a.row_scale, a.column_scale, work_.data(), width_});
    sweep_stage(sweep(transposed), true, s);
    sweep_stage(sweep(!transposed), false, s);
  }
}

template <class T>
void TriangularSolve<T>::run_sweep(bool upper, bool forward) {
  run_recorded(upper, forward ? Part::forward : Part::backward,
               [this, upper, forward] { sweep_stage(sweep(upper), forward, 0); });
}

template <class T>
void TriangularSolve<T>::sweep_stage(const Sweep<T>& view, bool forward, Index stage) {
  const std::vector<Index>& start = (by_stage_ ? *by_stage_ : plan_).schedule.stage_start;
  sweeper_->begin_sweep(width_);
  const Index first = forward ? start[stage] : start[stage + 1] - 1, step = forward ? 1 : -1;
  const auto is_in_stage = [&](Index l) { return l >= start[stage] && l < start[stage + 1]; };
  const auto run = [&](Index l) { forward ? sweeper_->forward(view, l) : sweeper_->backward(view, l); };
  spill_.restore(first);
  for (Index l = first; is_in_stage(l); l += step)
    if (spill_.has(l + step) && is_in_stage(l + step))
      backend_.device().concurrently(2, [&](Index part) { part == 0 ? run(l) : spill_.restore(l + step); });
    else
      run(l);
}

// Recording pays only for a solve that is repeated.
template <class T>
void TriangularSolve<T>::run_recorded(bool upper, Part part, const std::function<void()>& work) {
  Recorded& recorded = recorded_[{upper, part, width_}];
  if (recorded.runs++ == 0) return work();
  if (!recorded.work) recorded.work = backend_.device().record(work);
  recorded.work();
}

#define INSTANTIATE(T) template class TriangularSolve<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
