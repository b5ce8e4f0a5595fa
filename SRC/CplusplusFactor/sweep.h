// The two sweeps of a triangular solve, as one front sees them.
#pragma once

#include "CplusplusFactor/operations.h"

namespace arborlu::detail {

// A matrix with one unit stride.
template <class T>
struct Strided {
  const T* values;
  Count row_step, column_step;

  ARBORLU_HD const T& operator()(Index row, Index column) const {
    return values[row * row_step + column * column_step];
  }
  ARBORLU_HD Strided from(Index row, Index column) const {
    return {&(*this)(row, column), row_step, column_step};
  }
  ARBORLU_HD Strided transposed() const { return {values, column_step, row_step}; }
};

// A solve with one factor F, which is L or U^T and so lower triangular. Going forward it solves with F, and
// going backward with F^T. All work arrays are row-major and `width` wide.
template <class T>
struct Sweep {
  const Front* fronts;
  const Index* run_start;
  const T* arena;
  bool upper;         // Whether F is U^T, whose diagonal is stored. L has a unit diagonal.
  const Index* list;  // The positions of the rows of F's panels.
  const Index *inbox_starts, *inbox_slots;
  T* x;  // By position.
  T* inbox;
  Index width;
  // If its symmetry is not general, a backward sweep first does the work of DivideByPivots.
  Pivoting<T> divisors{};

  ARBORLU_HD Strided<T> triangle(const Front& f) const {
    const Strided<T> block{arena + f.lower, 1, f.ld};
    return upper ? block.transposed() : block;
  }
  ARBORLU_HD Strided<T> panel(const Front& f) const {
    return upper ? Strided<T>{arena + f.upper, 1, f.update_ld}
                 : Strided<T>{arena + f.lower + f.pivots, 1, f.ld};
  }
  ARBORLU_HD T* pivot_row(const Front& f, Index i) const { return x + Count{f.first + i} * width; }
  ARBORLU_HD const T* known_row(const Front& f, Index j) const { return x + Count{list[f.list + j]} * width; }
  ARBORLU_HD T* outgoing_row(const Front& f, Index j) const {
    return inbox + (f.outbox + inbox_slots[f.list + j]) * width;
  }

  // The slots of the children's contributions to row i of a front.
  ARBORLU_HD Range inbox_of(const Front& f, Index i) const {
    if (f.children.size() == 0) return {};
    const Index* start = inbox_starts + f.inbox_starts() + i;
    return {start[0], start[1]};
  }
  ARBORLU_HD const T* inbox_row(const Front& f, Index slot) const { return inbox + (f.inbox + slot) * width; }

  ARBORLU_HD T received(const Front& f, Index i, Index column) const {
    T sum = 0;
    for (auto [slot, end] = inbox_of(f, i); slot < end; ++slot) sum += inbox_row(f, slot)[column];
    return sum;
  }
};

}  // namespace arborlu::detail
