// How threads share a functor's rows, and the plain loop over one thread's part.
#pragma once

#include <bit>
#include <mutex>

#include "CplusplusFactor/functors/columns.h"
#include "base/parallel.h"

namespace arborlu::detail::cpu {

template <class Functor>
using RowsOf = RangeOf<RowOf<Functor>>;

// A scale is a power of two whose reciprocal is a normal number, so no division is needed.
inline double reciprocal_of_scale(double scale) {
  return std::bit_cast<double>(2 * std::bit_cast<std::int64_t>(1.0) - std::bit_cast<std::int64_t>(scale));
}

// Nothing can alias the copy of the functor, so its fields stay in registers.
template <class Functor>
__attribute__((flatten, noinline)) void call_for_rows(const Functor functor, RowsOf<Functor> rows,
                                                      Index column, Maxima& found) {
  Maxima own = found;
  for (auto i = rows.begin; i < rows.end; ++i) functor(i, column, own);
  found = own;
}

// Runs a functor for some rows of at most column_group columns, and raises each column's maxima. A
// specialisation does the same sooner.
template <class Functor>
struct RowLoop {
  static void run(const Functor& functor, RowsOf<Functor> rows, Range columns, Maxima* found) {
    for (Index c = columns.begin; c < columns.end; ++c)
      call_for_rows(functor, rows, c, found[c - columns.begin]);
  }
};

// Calls take(column, its maxima) for each column.
template <class Functor, class Take>
void run_groups(const Functor& functor, RowsOf<Functor> rows, Index columns, Take take) {
  for (Index first = 0; first < columns; first += column_group) {
    const Range group{first, std::min(first + column_group, columns)};
    Maxima found[column_group];
    std::fill_n(found, group.size(), Maxima{});
    RowLoop<Functor>::run(functor, rows, group, found);
    for (Index c = group.begin; c < group.end; ++c) take(c, found[c - first]);
  }
}

// The rows of one piece stay in cache for all the columns.
template <class Functor>
void run_functor(Count rows, Index columns, const Functor& functor, Maxima* maxima, Count grain = row_grain) {
  if (Functor::maxima > 0) std::fill_n(maxima, columns, Maxima{});
  std::mutex merging;
  parallel_ranges(rows, grain, [&](Count begin, Count end) {
    run_groups(functor, {static_cast<RowOf<Functor>>(begin), static_cast<RowOf<Functor>>(end)}, columns,
               [&]([[maybe_unused]] Index c, [[maybe_unused]] const Maxima& found) {
                 if constexpr (Functor::maxima > 0) {
                   std::unique_lock lock(merging, std::defer_lock);
                   if (rows > grain) lock.lock();
                   merge_maxima<Functor>(maxima[c], found);
                 }
               });
  });
}

}  // namespace arborlu::detail::cpu
