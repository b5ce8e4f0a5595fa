// Pivot i is row i with its transversal entry. It waits for the pivots in whose columns its row has entries.
// Singletons are the pivots that a topological sort of this graph reaches, from the one end or from the
// other.
#include "analysis/singletons.h"

#include <algorithm>
#include <vector>

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// One thread substitutes along the row of a fixed unknown while the others wait, so it must be short.
constexpr std::size_t longest_fixed_row = 256;

struct Waves {
  Array<Index> pivots;
  Array<Index> start = Array<Index>(1, 0);
};

// `waiting` counts each pivot's entries off the transversal, and is none for a pivot that is already taken.
// for_each_waiter(p, visit) visits the pivots that wait for p.
template <class ForEachWaiter>
Waves peel(Array<Index>& waiting, ForEachWaiter&& for_each_waiter) {
  Waves waves;
  const auto take_if_ready = [&](Index p) {
    if (waiting[p] != 0) return;
    waiting[p] = none;
    waves.pivots.push_back(p);
  };
  for (Index p = 0; p < length(waiting); ++p) take_if_ready(p);
  while (waves.start.back() < length(waves.pivots)) {
    const Index begin = waves.start.back(), end = length(waves.pivots);
    waves.start.push_back(end);
    for (Index k = begin; k < end; ++k)
      for_each_waiter(waves.pivots[k], [&](Index p) {
        if (waiting[p] == none) return;
        --waiting[p];
        take_if_ready(p);
      });
  }
  return waves;
}

void reverse(Waves& waves) {
  std::reverse(waves.pivots.begin(), waves.pivots.end());
  std::reverse(waves.start.begin(), waves.start.end());
  for (Index& start : waves.start) start = length(waves.pivots) - start;
}

Singletons::List list_of(Waves waves, const Pattern& a, std::span<const EntryIndex> transversal) {
  const Index count = length(waves.pivots);
  Singletons::List list{std::move(waves.pivots), Array<Index>(count), Array<EntryIndex>(count),
                        std::move(waves.start)};
  parallel_for(count, light_grain, [&](Index k) {
    list.entries[k] = transversal[list.rows[k]];
    list.columns[k] = a.index[list.entries[k]];
  });
  return list;
}

}  // namespace

Singletons peel_singletons(const Pattern& a, std::span<const EntryIndex> transversal) {
  const Index n = a.order();
  const auto by_column = group_keys<Index>(n, n, [&](Index i, auto emit) {
    for (const Index j : a.row(i)) emit(j, i);
  });
  Array<Index> column_of(n), waiting(n);
  parallel_for(n, light_grain, [&](Index i) {
    column_of[i] = a.index[transversal[i]];
    waiting[i] = length(a.row(i)) - 1;
  });
  Waves leading = peel(waiting, [&](Index p, auto visit) {
    for (const Index i : by_column.group(column_of[p])) visit(i);
  });

  // Leading rows have no entries in the columns that are left, so those columns' counts still hold.
  const Array<Index> row_of = invert(column_of, n);
  parallel_for(n, light_grain, [&](Index i) {
    if (waiting[i] != none) waiting[i] = length(by_column.group(column_of[i])) - 1;
  });
  Waves trailing = peel(waiting, [&](Index p, auto visit) {
    for (const Index j : a.row(p)) visit(row_of[j]);
  });
  reverse(trailing);
  return {list_of(std::move(leading), a, transversal), list_of(std::move(trailing), a, transversal)};
}

Singletons peel_constraints(const Pattern& a, const Pattern& graph) {
  Singletons result;
  const auto add = [&](Singletons::List& list, Index i, Index j) {
    list.rows.push_back(i);
    list.columns.push_back(j);
    list.entries.push_back(static_cast<EntryIndex>(a.find(i, j)));
  };
  std::vector<bool> taken(a.order());
  for (Index s = 0; s < a.order(); ++s) {
    if (a.row(s).size() != 1 || graph.row(s).size() != 1) continue;
    const Index j = a.row(s)[0];
    if (j == s || taken[j] || a.row(j).size() > longest_fixed_row || a.find(j, s) == none) continue;
    taken[s] = taken[j] = true;
    add(result.leading, s, j);
    add(result.trailing, j, s);
  }
  for (Singletons::List* list : {&result.leading, &result.trailing})
    if (!list->rows.empty()) list->wave_start.push_back(length(list->rows));
  return result;
}

}  // namespace arborlu::detail
