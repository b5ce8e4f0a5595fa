#include "CplusplusFactor/grid/tree_share.h"

namespace arborlu::detail {

TreeShare::Run TreeShare::run_of(Index whole) const {
  const auto next = std::ranges::upper_bound(runs, whole, {}, &Run::whole);
  return next == runs.begin() ? Run{} : next[-1];
}

Index TreeShare::shared_front_at(Index position) const {
  return std::ranges::upper_bound(shared, position, {}, [&](Index t) { return top[t].head.first; })[-1];
}

TreeTotals totals_of(const Tree& tree) {
  if (tree.share) return tree.share->totals;
  return {.cost = cost_of(tree),
          .fronts = tree.fronts(),
          .roots = static_cast<Index>(std::ranges::count(tree.parent, none)),
          .positions = tree.positions(),
          .eliminated = tree.eliminated(),
          .has_null_marks = std::ranges::find(tree.kinds, PivotKind::null) != tree.kinds.end()};
}

}  // namespace arborlu::detail
