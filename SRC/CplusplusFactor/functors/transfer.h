// Functors that take values from one numbering, or from one precision, to another.
#pragma once

#include "CplusplusFactor/functors/matrix_rows.h"

namespace arborlu::detail {

// Columns of a Schur complement, from `first` on: A's own entries plus the scaled update on the kept
// unknowns.
template <class T>
struct ReadComplement {
  static constexpr int maxima = 0;
  Columns<const T> update;
  Symmetry symmetry;
  MatrixRows<T> a;
  const Index* kept;
  const double *row_scale, *column_scale;
  Index first;
  Columns<T> s;

  ARBORLU_HD T entry(Index row, Index column) const {
    const Count low = a.lower_bound(row, column);
    return low < a.start[row + 1] && a.index[low] == column ? a.value(low) : T(0);
  }

  ARBORLU_HD void operator()(Index i, Index c, Maxima& /*out*/) const {
    const Index j = first + c;
    const bool hermitian = is_hermitian(symmetry);
    const T scaled = is_symmetric(symmetry) && i < j ? conjugate_if(hermitian, update(j, i)) : update(i, j);
    const T sum =
        entry(kept[i], kept[j]) + T(Wide<T>(scaled) * (1 / row_scale[kept[i]]) * (1 / column_scale[kept[j]]));
    s(i, c) = hermitian && i == j ? T(real_part(sum)) : sum;
  }
};

// A's entries in single precision. They are scaled first, which brings them within its range.
template <class T>
struct NarrowEntries {
  static constexpr int maxima = 0;
  static constexpr bool by_entry = true;
  const T* values;
  const Index *rows, *columns;
  const double *row_scale, *column_scale;
  Narrow<T>* scaled;

  ARBORLU_HD void operator()(EntryIndex e, Index /*column*/, Maxima& /*out*/) const {
    scaled[e] = Narrow<T>(Wide<T>(values[e]) * row_scale[rows[e]] * column_scale[columns[e]]);
  }
};

// The max-norm of the listed rows of x, multiplied by the scale.
template <class T>
struct WeightedNorm {
  static constexpr int maxima = 1;
  Columns<const T> x;
  const Index* rows;
  const double* scale;

  ARBORLU_HD void operator()(Index k, Index c, Maxima& out) const {
    const Index i = listed(rows, k);
    out.raise(0, rough_magnitude(x(i, c)) * scale[i]);
  }
};

// Moves the listed rows to single precision or back, multiplied by the scale either way. In single precision
// each column is divided by its WeightedNorm, or a small residual would underflow.
template <class T>
struct ChangePrecision {
  static constexpr int maxima = 0;
  Columns<T> full;
  Columns<Narrow<T>> single;
  const Index* rows;
  const double* scale;
  const Maxima* norms;
  bool inward;

  ARBORLU_HD void operator()(Index k, Index c, Maxima& /*out*/) const {
    const Index i = listed(rows, k);
    const double norm = std::fmax(norms[c].value[0], std::numeric_limits<double>::min());
    if (inward)
      single(i, c) = Narrow<T>(Wide<T>(full(i, c)) * scale[i] * (1 / norm));
    else
      full(i, c) = T(Wide<T>(single(i, c)) * norm * scale[i]);
  }
};

// Between the listed rows of one array and the listed rows of another, multiplied by the scale of the first
// list.
template <class T>
struct MoveScaled {
  static constexpr int maxima = 0;
  Columns<T> outer;
  const Index* outer_rows;
  Columns<T> inner;
  const Index* inner_rows;
  const double* scale;
  bool conjugated, inward;

  ARBORLU_HD void operator()(Index k, Index c, Maxima& /*out*/) const {
    T &out = outer(outer_rows[k], c), &in = inner(listed(inner_rows, k), c);
    (inward ? in : out) = T(Wide<T>(conjugate_if(conjugated, inward ? out : in)) * scale[outer_rows[k]]);
  }
};

}  // namespace arborlu::detail
