// The vector functors of the factorization and its solves.
#pragma once

#include "CplusplusFactor/functors/columns.h"
#include "CplusplusFactor/operations.h"

namespace arborlu::detail {

// Scales A's entries into the slots of the fronts.
template <class T>
struct FillSlots {
  static constexpr int maxima = 0;
  static constexpr bool by_entry = true;
  const T* values;
  const Index *rows, *columns;
  const EntryIndex* slots;
  const double *row_scale, *column_scale;
  T* scaled;

  ARBORLU_HD void operator()(EntryIndex e, Index /*column*/, Maxima& /*out*/) const {
    if (slots[e] != no_entry)
      scaled[slots[e]] = T(Wide<T>(values[e]) * row_scale[rows[e]] * column_scale[columns[e]]);
  }
};

// Copies between a caller's columns and a solve's work array, which is scaled, ordered by position and
// row-major. One call moves a group of columns, so that a GPU reads and writes whole memory sectors.
template <class T>
struct Exchange {
  static constexpr int maxima = 0;
  Columns<T> outside;
  T* work;
  const Index* position;
  const double* scale;
  Index columns, width;
  bool conjugated, inward;

  struct alignas(16) Group {  // The alignment lets a GPU move it in wide words.
    T value[column_group];
  };

  ARBORLU_HD void operator()(Index i, Index group, Maxima& /*out*/) const {
    if (position[i] == none) return;
    T* row = work + Count{position[i]} * width;
    const double factor = scale[i];
    const auto convert = [&](T x) { return T(Wide<T>(conjugate_if(conjugated, x)) * factor); };
    if (width == 1) {
      if (inward)
        *row = convert(outside(i, 0));
      else
        outside(i, 0) = convert(*row);
      return;
    }
    const Index first = group * column_group;
    auto& inside = *reinterpret_cast<Group*>(row + first);
    Group moved = inward ? Group{} : inside;
    for (Index c = 0; c < column_group; ++c)
      if (inward && first + c < columns) moved.value[c] = outside(i, first + c);
    for (T& value : moved.value) value = convert(value);
    if (inward) inside = moved;
    for (Index c = 0; c < column_group; ++c)
      if (!inward && first + c < columns) outside(i, first + c) = moved.value[c];
  }
};

// Applies D^-1 between the two sweeps of a symmetric solve. A Hermitian result is conjugated, which turns the
// solve with L^H into one with L^T. The range is that of the work array, taken as one column for each group.
template <class T>
struct DivideByPivots {
  static constexpr int maxima = 0;
  Pivoting<T> pivoting;
  T* work;
  Index width;

  ARBORLU_HD void operator()(Index p, Index group, Maxima& /*out*/) const {
    const bool hermitian = is_hermitian(pivoting.symmetry);
    const PivotKind kind = pivoting.kind(p);
    T* x = work + Count{p} * width + group * column_group;
    const Index count = width == 1 ? 1 : column_group;
    if (kind == PivotKind::pair_first) {
      const PairInverse<T> d(pivoting.diagonal[p], pivoting.subdiagonal[p], pivoting.diagonal[p + 1],
                             hermitian);
      for (Index c = 0; c < count; ++c) {
        const T top = x[c], bottom = x[width + c];
        x[c] = conjugate_if(hermitian, d.a * top + d.b_above * bottom);
        x[width + c] = conjugate_if(hermitian, d.b * top + d.c * bottom);
      }
    } else if (kind != PivotKind::pair_second) {
      const T inverse = T(1) / pivoting.diagonal[p];
      for (Index c = 0; c < count; ++c) x[c] = conjugate_if(hermitian, x[c] * inverse);
    }
  }
};

// Makes some columns of W, which is the conjugate of L D, from those of a Cholesky factor.
template <class T>
struct MultiplyByPivots {
  static constexpr int maxima = 0;
  Columns<const T> l;
  const T* pivots;
  Columns<T> w;

  ARBORLU_HD void operator()(Index i, Index j, Maxima& /*out*/) const {
    w(i, j) = conjugate(l(i, j)) * real_part(pivots[j]);
  }
};

// A null list stands for 0, 1, 2, ...
ARBORLU_HD inline Index listed(const Index* list, Index k) { return list ? list[k] : k; }

template <class T>
struct MoveRows {
  static constexpr int maxima = 0;
  Columns<const T> from;
  const Index* from_rows;
  Columns<T> to;
  const Index* to_rows;

  ARBORLU_HD void operator()(Index k, Index c, Maxima& /*out*/) const {
    to(listed(to_rows, k), c) = from(listed(from_rows, k), c);
  }
};

}  // namespace arborlu::detail
