// Index arrays that all threads help to make.
#pragma once

#include <numeric>
#include <vector>

#include "base/array.h"
#include "base/parallel.h"

namespace arborlu::detail {

template <class Value>
Array<Value> filled(Count count, Value value) {
  Array<Value> result(count);
  parallel_for(count, 4 * light_grain, [&](Count k) { result[k] = value; });
  return result;
}

template <class Value>
Array<Value> copy_of(const Array<Value>& values) {
  Array<Value> result(values.size());
  parallel_ranges(std::ssize(values), 4 * light_grain, [&](Count begin, Count end) {
    std::copy(values.begin() + begin, values.begin() + end, result.begin() + begin);
  });
  return result;
}

// The i of [0, count) for which holds(i), ascending. Each is tested twice.
template <class Predicate>
Array<Index> indices_where(Index count, Predicate&& holds) {
  std::vector<Index> offset(divide_up<Count>(count, light_grain) + 1, 0);
  parallel_ranges(count, light_grain, [&](Count begin, Count end) {
    Index found = 0;
    for (auto i = static_cast<Index>(begin); i < end; ++i) found += holds(i) ? 1 : 0;
    offset[begin / light_grain + 1] = found;
  });
  std::partial_sum(offset.begin(), offset.end(), offset.begin());
  Array<Index> result(offset.back());
  parallel_ranges(count, light_grain, [&](Count begin, Count end) {
    Index place = offset[begin / light_grain];
    for (auto i = static_cast<Index>(begin); i < end; ++i)
      if (holds(i)) result[place++] = i;
  });
  return result;
}

}  // namespace arborlu::detail
