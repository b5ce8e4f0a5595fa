// Integer types, and the macro that marks code which runs on both back ends.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ARBORLU_HD __host__ __device__
#else
#define ARBORLU_HD
#endif

namespace arborlu::detail {

using Index = std::int32_t;  // A row, a column or a front.
using Count = std::int64_t;  // An offset or a total.

// The place of an entry of A, or a number of them. It is unsigned, so that the maps which have one for each
// entry reach beyond 2^31 in four bytes. It fits a Count, but not an Index.
using EntryIndex = std::uint32_t;

constexpr Index none = -1;
constexpr auto no_entry = static_cast<EntryIndex>(none);

// The margin lets a loop over entries step past its end by the width of a team of threads.
constexpr Count most_entries = (Count{1} << 32) - (Count{1} << 16);

template <class I>
struct RangeOf {
  I begin, end;
  ARBORLU_HD I size() const { return end - begin; }
};
using Range = RangeOf<Index>;
using EntryRange = RangeOf<EntryIndex>;

template <class I>
ARBORLU_HD constexpr I divide_up(I value, I divisor) {
  return (value + divisor - 1) / divisor;
}

template <class I>
ARBORLU_HD constexpr I round_up(I value, I multiple) {
  return divide_up(value, multiple) * multiple;
}

// The checked narrowings. They throw an invalid-input error that names `what` and the limit.
Index narrow(Count value, const char* what);
EntryIndex narrow_entries(Count value, const char* what);

}  // namespace arborlu::detail
