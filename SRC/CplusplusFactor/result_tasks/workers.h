// Tasks are functors that a back end calls as functor(task, scratch). A GPU gives each task a block of
// Functor::threads threads, which share Functor::scratch scalars. A CPU gives it one thread, and deals the
// tasks out Functor::grain at a time.
#pragma once

#include "CplusplusFactor/functors/columns.h"
#include "CplusplusFactor/operations.h"

namespace arborlu::detail {

constexpr Index task_side = 64;    // Of the tiles in which tasks take a matrix.
constexpr Index task_items = 256;  // Of a list, in one task.

// The threads of one task.
struct Workers {
  ARBORLU_HD static void sync() {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }

  // Shares out begin .. end - 1. Each number goes to the same thread in every loop with that beginning.
  template <class Body>
  ARBORLU_HD static void each(Index begin, Index end, Body body) {
#ifdef __CUDA_ARCH__
    for (Index i = begin + static_cast<Index>(threadIdx.x); i < end; i += static_cast<Index>(blockDim.x))
      body(i);
#else
    for (Index i = begin; i < end; ++i) body(i);
#endif
  }

  // Neighbouring threads take neighbouring rows.
  template <class Body>
  ARBORLU_HD static void each_entry(Range rows, Range columns, Body body) {
#ifdef __CUDA_ARCH__
    each(0, rows.size() * columns.size(),
         [&](Index k) { body(rows.begin + k % rows.size(), columns.begin + k / rows.size()); });
#else
    for (Index j = columns.begin; j < columns.end; ++j)
      for (Index i = rows.begin; i < rows.end; ++i) body(i, j);
#endif
  }

  // Takes one tile of a matrix. The tiles are counted down the columns.
  template <class Body>
  ARBORLU_HD static void each_in_tile(Index rows, Index columns, Index tile, Body body) {
    const Index down = divide_up(rows, task_side), top = tile % down * task_side,
                left = tile / down * task_side;
    each_entry({top, std::min(top + task_side, rows)}, {left, std::min(left + task_side, columns)}, body);
  }

  // Takes one task's part of a list.
  template <class Body>
  ARBORLU_HD static void each_item(Count count, Index task, Body body) {
    const Count first = Count{task} * task_items;
    each(0, static_cast<Index>(count - first < task_items ? count - first : task_items),
         [&](Index k) { body(first + k); });
  }
};

inline Count tiles_of(Index rows, Index columns) {
  return Count{divide_up(rows, task_side)} * divide_up(columns, task_side);
}
inline Count tasks_for_items(Count items) { return divide_up<Count>(items, task_items); }

// The usual shape of a task.
struct WideTask {
  static constexpr int threads = 256, scratch = 1, grain = 8;
};

// One front's factors. Entries on and above the diagonal of L mean nothing, and a symmetric front has no U.
template <class T>
struct Panels {
  Columns<T> lower;  // [L11 \ U11; L21]
  Columns<T> upper;  // U12^T
  Count list;        // As in Front.
  Index size, pivots, first;

  ARBORLU_HD Index updates() const { return size - pivots; }
  ARBORLU_HD T u(Index k, Index j) const { return j < pivots ? lower(k, j) : upper(j - pivots, k); }
};

// The two entries that column p of D^-1 may have: on the diagonal, and in the row p + partner.
template <class T>
struct InverseOfD {
  T own, other = 0;
  Index partner = 0;

  ARBORLU_HD InverseOfD(const Pivoting<T>& d, Index p) {
    const PivotKind kind = d.kind(p);
    if (kind != PivotKind::pair_first && kind != PivotKind::pair_second) {
      own = T(1) / d.diagonal[p];
      return;
    }
    partner = kind == PivotKind::pair_first ? 1 : -1;
    const Index top = partner > 0 ? p : p - 1;
    const PairInverse<T> pair(d.diagonal[top], d.subdiagonal[top], d.diagonal[top + 1],
                              is_hermitian(d.symmetry));
    own = partner > 0 ? pair.a : pair.c;
    other = partner > 0 ? pair.b : pair.b_above;
  }
};

}  // namespace arborlu::detail
