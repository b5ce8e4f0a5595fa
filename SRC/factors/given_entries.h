// The way back from canonical rows to the entries that the caller gave.
#pragma once

#include "sparse/canonical.h"

namespace arborlu::detail {

// Calls visit(row, canonical entry, the caller's entry, whether it is the first of its duplicates).
template <class Visit>
void for_given_entries(const Canonical& a, Visit visit) {
  const EntryMap& map = a.map;
  for (Index i = 0; i < a.pattern.order(); ++i)
    for (Count e = a.pattern.start[i]; e < a.pattern.start[i + 1]; ++e) {
      const Count begin = map.start.empty() ? e : map.start[e],
                  end = map.start.empty() ? e + 1 : map.start[e + 1];
      for (Count s = begin; s < end; ++s)
        if (const Count k = map.source.empty() ? s : map.source[s]; k < map.given) visit(i, e, k, s == begin);
    }
}

inline Triplets given_triplets(const Canonical& a) {
  Triplets given{Array<Index>(a.map.given), Array<Index>(a.map.given)};
  for_given_entries(a, [&](Index row, Count e, Count k, bool /*first*/) {
    given.rows[k] = row;
    given.columns[k] = a.pattern.index[e];
  });
  return given;
}

// Values that have these canonical ones as their sums.
template <class T>
Array<T> given_values(const Canonical& a, const Array<T>& canonical) {
  Array<T> given(a.map.given);
  for_given_entries(
      a, [&](Index /*row*/, Count e, Count k, bool first) { given[k] = first ? canonical[e] : T(0); });
  return given;
}

}  // namespace arborlu::detail
