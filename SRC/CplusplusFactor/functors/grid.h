// The device's work on shared fronts other than dense operations: packing, extend-add and substitution.
#pragma once

#include "CplusplusFactor/functors/engine.h"
#include "CplusplusFactor/sweep.h"

namespace arborlu::detail {

// Some rows and columns of a matrix.
template <class T>
struct Mapped {
  T* values;
  Count row_step, column_step;
  const Index* rows = nullptr;     // Null for 0, 1, 2, ...
  const Count* columns = nullptr;  // The columns' offsets. If null, they are multiples of column_step.

  ARBORLU_HD T& operator()(Index i, Index j) const {
    return values[(rows ? rows[i] : i) * row_step + (columns ? columns[j] : j * column_step)];
  }
};

template <class T>
struct MoveEntries {
  static constexpr int maxima = 0;
  Mapped<const T> from;
  Mapped<T> to;
  bool add;
  const Index* first_rows = nullptr;  // Each column starts at this row.

  ARBORLU_HD void operator()(Index i, Index j, Maxima& /*out*/) const {
    if (first_rows && i < first_rows[j]) return;
    to(i, j) = add ? to(i, j) + from(i, j) : from(i, j);
  }
};

// Copies some of A's values.
template <class T>
struct PickEntries {
  static constexpr int maxima = 0;
  static constexpr bool by_entry = true;
  const T* values;
  const EntryIndex* entries;
  T* picked;

  ARBORLU_HD void operator()(EntryIndex k, Index /*column*/, Maxima& /*out*/) const {
    picked[k] = values[entries[k]];
  }
};

// Scales some of A's entries into their places.
template <class T>
struct PlaceEntries {
  static constexpr int maxima = 0;
  static constexpr bool by_entry = true;
  const T* values;
  const Index *rows, *columns;
  const double *row_scale, *column_scale;
  const Index* entries;  // Each has the bits of an EntryIndex.
  const Count* offsets;
  T* front;

  ARBORLU_HD void operator()(EntryIndex k, Index /*column*/, Maxima& /*out*/) const {
    const auto e = static_cast<EntryIndex>(entries[k]);
    front[offsets[k]] = T(Wide<T>(values[e]) * row_scale[rows[e]] * column_scale[columns[e]]);
  }
};

// Solves with the triangle of a diagonal tile, which is lower going forward and upper going backward. x is
// row-major, and each task takes one of its columns.
template <class T>
struct SubstituteInTile {
  Strided<T> triangle;
  T* x;
  Index n, width;
  bool unit, forward;

  template <class Team>
  ARBORLU_HD void operator()(Team& team, Index column) const {
    T* y = x + column;
    for (Index step = 0; step < n; ++step) {
      const Index k = forward ? step : n - 1 - step;
      const T known = unit ? y[k * width] : y[k * width] / triangle(k, k);
      team.sync();
      if (team.rank() == 0) y[k * width] = known;
      for (Index i = (forward ? k + 1 : 0) + team.rank(); i < (forward ? n : k); i += team.size())
        y[i * width] = minus_product(y[i * width], triangle(i, k), known);
      team.sync();
    }
  }
};

}  // namespace arborlu::detail
