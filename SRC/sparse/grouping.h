// Threaded building of compressed rows, with results that do not depend on the threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <numeric>
#include <span>

#include "base/parallel.h"
#include "sparse/pattern.h"
#include "sparse/selection.h"

namespace arborlu::detail {

// The grain of a parallel loop over the rows of a pattern or a graph. Long rows pay for a thread sooner.
template <class Rows>
Count grain_of(const Rows& a) {
  constexpr Count usual_length = 8;
  return divide_up(row_grain * usual_length, std::max(usual_length, a.entries() / (Count{a.order()} + 1)));
}

inline Index row_of(const Pattern& a, Count entry) {
  return static_cast<Index>(std::upper_bound(a.start.begin(), a.start.end(), entry) - a.start.begin()) - 1;
}

// Replaces each value by its sum with all the earlier ones.
template <class Value>
void sum_prefixes(Array<Value>& values) {
  constexpr Count grain = 4 * light_grain;
  std::vector<Value> before(divide_up<Count>(std::ssize(values), grain) + 1, 0);
  parallel_ranges(std::ssize(values), grain, [&](Count begin, Count end) {
    std::partial_sum(values.begin() + begin, values.begin() + end, values.begin() + begin);
    before[begin / grain + 1] = values[end - 1];
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  parallel_ranges(std::ssize(values), grain, [&](Count begin, Count end) {
    if (const Value shift = before[begin / grain]; shift != 0)
      for (Count k = begin; k < end; ++k) values[k] += shift;
  });
}

// The count + 1 offsets of lists whose lengths are size(0) .. size(count - 1).
template <class Size>
Array<Count> offsets_of(Index count, Size&& size) {
  Array<Count> start(count + 1);
  start[0] = 0;
  parallel_for(count, row_grain, [&](Index i) { start[i + 1] = size(i); });
  sum_prefixes(start);
  return start;
}

// The pattern whose row i is what list(i, emit) passes to emit(column), ascending. Each row is listed twice.
template <class List>
Pattern pattern_from_rows(Index n, List&& list) {
  Pattern result;
  result.start = offsets_of(n, [&](Index i) {
    Count size = 0;
    list(i, [&](Index /*column*/) { ++size; });
    return size;
  });
  result.index.resize(result.entries());
  parallel_for(n, row_grain, [&](Index i) {
    Count place = result.start[i];
    list(i, [&](Index column) { result.index[place++] = column; });
  });
  return result;
}

template <class Key>
struct Groups {
  Array<Count> start;
  Array<Key> keys;

  std::span<const Key> group(Index g) const { return {keys.data() + start[g], keys.data() + start[g + 1]}; }
};

// Collects what list(item, emit) passes to emit(group, key) for each item, and sorts each group.
// Each item is listed twice.
template <class Key, std::signed_integral I, class List>
Groups<Key> group_keys(Index groups, I items, List&& list) {
  Groups<Key> result{filled<Count>(groups + 1, 0), {}};
  const bool shared = items > light_grain && omp_get_max_threads() > 1;
  const auto add = [&](Index g, Count step) {
    if (shared) return std::atomic_ref(result.start[g]).fetch_add(step, std::memory_order_relaxed) + step;
    return result.start[g] += step;
  };
  parallel_for(items, light_grain, [&](I k) { list(k, [&](Index g, Key /*key*/) { add(g, 1); }); });
  sum_prefixes(result.start);
  result.keys.resize(result.start.back());
  if (result.keys.empty()) return result;

  // Each group fills from its end, which leaves its offset at its start. Taking the items backwards keeps
  // sorted input sorted.
  parallel_for(items, light_grain,
               [&](I k) { list(items - 1 - k, [&](Index g, Key key) { result.keys[add(g, -1)] = key; }); });
  const Count grain = std::min(row_grain, divide_up<Count>(row_grain * groups, std::ssize(result.keys)));
  parallel_for(groups, grain, [&](Index g) {
    const auto begin = result.keys.begin() + result.start[g], end = result.keys.begin() + result.start[g + 1];
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
  });
  return result;
}

// The least i of [0, count) for which holds(i), or none.
template <std::signed_integral I, class Predicate>
I first_where(I count, Count grain, Predicate&& holds) {
  std::atomic<Count> first{count};
  parallel_ranges(count, grain, [&](Count begin, Count end) {
    Count known = first.load(std::memory_order_relaxed);
    if (begin > known) return;
    Count i = begin;
    while (i < end && !holds(static_cast<I>(i))) ++i;
    while (i < end && i < known && !first.compare_exchange_weak(known, i)) {
    }
  });
  return first == count ? none : static_cast<I>(first);
}

// The sum of the integers term(0) .. term(count - 1).
template <class Term>
Count sum_over(Index count, Count grain, Term&& term) {
  std::atomic<Count> total{0};
  parallel_ranges(count, grain, [&](Count begin, Count end) {
    Count part = 0;
    for (Count i = begin; i < end; ++i) part += term(static_cast<Index>(i));
    total += part;
  });
  return total;
}

template <class Term>
Count sum_over(Index count, Term&& term) {
  return sum_over(count, row_grain, term);
}

// Makes `shared` at least `value`, whatever other threads do to it meanwhile.
template <class T>
void raise_to(T& shared, T value) {
  const std::atomic_ref place(shared);
  T known = place.load(std::memory_order_relaxed);
  while (known < value && !place.compare_exchange_weak(known, value, std::memory_order_relaxed)) {
  }
}

// The largest of `least` and the integers term(0) .. term(count - 1).
template <std::signed_integral I, class Term>
int largest_of(I count, int least, Term&& term) {
  int largest = least;
  parallel_ranges(count, 4 * light_grain, [&](Count begin, Count end) {
    int part = least;
    for (auto i = static_cast<I>(begin); i < static_cast<I>(end); ++i) part = std::max<int>(part, term(i));
    raise_to(largest, part);
  });
  return largest;
}

}  // namespace arborlu::detail
