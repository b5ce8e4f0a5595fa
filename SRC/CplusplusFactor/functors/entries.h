// Functors that take in the caller's values, and look for faults in them.
#pragma once

#include "CplusplusFactor/functors/matrix_rows.h"

namespace arborlu::detail {

// An EntryMap in a device's memory. An empty array is null.
struct EntrySources {
  const EntryIndex *source, *start;
  EntryIndex given;
};

// Sums the caller's entries into canonical ones (see EntryMap). Maximum `fault` is `entries` less the first
// that is not finite.
template <class T>
struct GatherEntries {
  static constexpr int maxima = 2;
  static constexpr bool by_entry = true;
  enum { fault, changed };
  const T* given;
  EntrySources map;
  EntryIndex entries;
  bool hermitian, compare;
  T* values;

  ARBORLU_HD T entry(EntryIndex e) const {
    const EntryIndex *source = map.source, *start = map.start;
    if (!source) return given[e];
    T sum = 0;
    for (EntryIndex p = start ? start[e] : e; p < (start ? start[e + 1] : e + 1); ++p)
      sum += source[p] < map.given ? given[source[p]] : conjugate_if(hermitian, given[~source[p]]);
    return sum;
  }

  ARBORLU_HD void operator()(EntryIndex e, Index /*column*/, Maxima& out) const {
    const T sum = entry(e);
    if (!is_finite(sum)) out.raise(fault, entries - e);
    if (!compare || values[e] != sum) out.raise(changed, 1);
    values[e] = sum;
  }
};

// Finds the first row that is not finite, or among the chosen ones is zero. Maximum 0 is `rows` less that
// row.
template <class T>
struct FindFault {
  static constexpr int maxima = 1;
  Columns<const T> x;
  const EntryIndex* chosen;  // Null to look for non-finite values. A place that is no_entry counts as a zero.
  Index rows;

  ARBORLU_HD void operator()(Index i, Index c, Maxima& out) const {
    if (chosen ? chosen[i] == no_entry || x.values[chosen[i]] == T(0) : !is_finite(x(i, c)))
      out.raise(0, rows - i);
  }
};

// Finds the first entry of a symmetric pattern that differs from its mirror image by more than the tolerance,
// once scaled. Maximum 0 is the end of `entries` less its place.
template <class T>
struct FindAsymmetry {
  static constexpr int maxima = 1;
  static constexpr bool by_entry = true;
  MatrixRows<T> a;  // Conjugated if the matrix is to be Hermitian.
  const Index* rows;
  EntryRange entries;
  double tolerance;
  const T* images = nullptr;  // The mirror image of each entry, where `a` has only some rows.

  ARBORLU_HD void operator()(EntryIndex k, Index /*column*/, Maxima& out) const {
    const EntryIndex e = entries.begin + k;
    const Index i = rows[e], j = a.index[e];
    if (!images && j > i) return;
    const T image = images ? conjugate_if(a.conjugated, images[e]) : a.value(a.lower_bound(j, i));
    const double difference = rough_magnitude(Wide<T>(a.values[e]) - Wide<T>(image));
    if (difference * a.row_scale[i] * a.column_scale[j] > tolerance) out.raise(0, entries.end - e);
  }
};

}  // namespace arborlu::detail
