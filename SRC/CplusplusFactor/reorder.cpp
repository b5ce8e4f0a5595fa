// Turns the outcome of a search into the tree that later factorizations replay.
#include <algorithm>
#include <numeric>

#include "CplusplusFactor/search.h"
#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count front_grain = 1024;

// Fills the order and the lists of the rows or of the columns.
void reorder_side(const Tree& old, const SearchOutcome& outcome, const Tree& tree, Index Label::*side,
                  const Array<Index>& old_order, Array<Index>& order, Array<Index>& lists) {
  Array<Index> moved(old.positions());  // From each old position to its new one.
  std::iota(moved.begin() + old.eliminated(), moved.end(), old.eliminated());
  parallel_for(tree.fronts(), front_grain, [&](Index f) {
    const Label* labels = outcome.labels.data() + outcome.fronts[f].labels;
    for (Index k = 0; k < tree.pivots(f); ++k) moved[labels[k].*side] = tree.first[f] + k;
  });
  order.resize(old.positions());
  parallel_for(old.positions(), light_grain, [&](Index p) { order[moved[p]] = old_order[p]; });
  lists.resize(tree.start.back());
  parallel_for(tree.fronts(), front_grain, [&](Index f) {
    const auto& record = outcome.fronts[f];
    const auto begin = lists.begin() + tree.start[f];
    auto end = begin;
    for (Index k = record.eliminated; k < record.candidates; ++k)
      *end++ = moved[outcome.labels[record.labels + k].*side];
    for (const Index p : old.rows(f)) *end++ = moved[p];
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
  });
}

}  // namespace

SearchResult reorder(const Tree& tree, const SearchOutcome& outcome) {
  SearchResult result{{}, 0, outcome.is_complete};
  Tree& next = result.tree;
  next.parent = tree.parent;
  next.stages = tree.stages;
  next.first.resize(tree.fronts() + 1);
  next.start.resize(tree.fronts() + 1);
  for (Index f = 0; f < tree.fronts(); ++f) {
    const auto& record = outcome.fronts[f];
    next.first[f + 1] = next.first[f] + record.eliminated;
    next.start[f + 1] = next.start[f] + tree.updates(f) + record.delayed();
  }
  reorder_side(tree, outcome, next, &Label::row, tree.row_order, next.row_order, next.row_list);
  reorder_side(tree, outcome, next, &Label::column, tree.column_order, next.column_order, next.column_list);
  if (next.column_list == next.row_list) next.column_list = {};

  next.kinds.assign(tree.positions(), PivotKind::single);
  std::atomic<Count> delayed = 0;
  parallel_ranges(tree.fronts(), front_grain, [&](Count begin, Count end) {
    Count found = 0;
    for (auto f = static_cast<Index>(begin); f < end; ++f)
      for (Index k = 0; k < next.pivots(f); ++k) {
        const Label& label = outcome.labels[outcome.fronts[f].labels + k];
        next.kinds[next.first[f] + k] = label.kind;
        found += label.column < tree.first[f];
      }
    delayed += found;
  });
  result.delayed = delayed;
  if (std::count(next.kinds.begin(), next.kinds.end(), PivotKind::single) == tree.positions())
    next.kinds = {};
  return result;
}

}  // namespace arborlu::detail
