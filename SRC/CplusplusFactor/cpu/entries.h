// The scaled entries of A, as the fronts read them.
#pragma once

#include <span>

#include "CplusplusFactor/sources.h"

namespace arborlu::detail::cpu {

// Each front fetches its own entries from A. A pass that put them all in their slots beforehand would write
// all over memory, and its threads would contend for cache lines.
template <class T>
struct Entries {
  std::span<const Source> sources;  // By slot.
  const T* values;
  const double *row_scale, *column_scale;

  T operator[](Count slot) const {
    const Source source = sources[slot];
    return T(Wide<T>(values[source.entry]) * row_scale[source.row] * column_scale[source.column]);
  }

  // Calls take(slot, entry) for a dense front's slots. Its entries lie all over A, so they are fetched well
  // ahead.
  template <class Take>
  void for_slots(EntryRange range, Take take) const {
    constexpr Count ahead = 128;
    for (Count slot = range.begin; slot < range.end; ++slot) {
      __builtin_prefetch(values + sources[std::min(slot + ahead, std::ssize(sources) - 1)].entry);
      take(slot, (*this)[slot]);
    }
  }
};

}  // namespace arborlu::detail::cpu
