// The last step of the symbolic factorization: the list of rows that each front updates.
#pragma once

#include "analysis/tree.h"
#include "sparse/grouping.h"

namespace arborlu::detail {

// A whole tree or some of its fronts, numbered in postorder. Positions may be the tree's, or any renumbering
// of them that keeps their sequence and has all the pivots of these fronts' ancestors.
struct FrontForest {
  std::span<const Index> parent;  // none if the front has no parent among these.
  std::span<const Index> end;     // The position that follows each front's last pivot.
  std::span<const Count> start;   // One more than the fronts: the offsets of their lists, as in a Tree.
  Index positions;                // All positions are below this.
};

// The forest's Tree::row_list. Group f of `reached` has the later of the two positions of each entry of A
// that front f takes, and the rows of any of its children that are not in the forest. A group may be in any
// order, and may have repeats and the front's own pivots.
Array<Index> list_rows(const FrontForest& forest, const Groups<Index>& reached);

// The row_list of a tree of this graph, where `position` is the inverse of its row order. The lists lie at
// `start`, which is the tree's own, or gives no room to fronts that are left out, with all their ancestors.
// With the graph's find_leaders, the row of a twin that follows its leader is not read.
Array<Index> list_rows(const Tree& tree, std::span<const Count> start, const Pattern& graph,
                       std::span<const Index> position, std::span<const Index> leaders = {});

// Lowers the counts of a tree without lists, which may be too high, to those of the rows that its fronts
// reach. The pattern is symmetric.
void tighten_counts(Tree& tree, const Pattern& a);

inline bool has_row_list(const Tree& tree) { return std::ssize(tree.row_list) == tree.start.back(); }

}  // namespace arborlu::detail
