// Where the entries of A and the children's updates go in each front of a tree.
#pragma once

#include "analysis/tree.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

struct Place {
  Index row, column;  // Within a front.
};

struct Assembly {
  Array<Index> child_start, children;  // Largest update first. Every sum over children is in this order.

  // Parallel to the tree's lists: the same row or column in the parent's front, ascending. For a root, its
  // number among the positions that are not eliminated.
  Array<Index> row_map, column_map;

  // A's entries are regrouped by front into slots.
  Array<Index> slot_start;  // fronts + 1
  Array<Place> places;      // For each slot.
  Array<Index> slots;       // For each entry of A; none if no front takes it.

  std::span<const Index> children_of(Index f) const {
    return {children.data() + child_start[f], children.data() + child_start[f + 1]};
  }
};

// An entry belongs to the front that eliminates its row or its column, whichever comes first. The fronts of a
// symmetric matrix take the lower triangle only.
Assembly map_assembly(const Tree& tree, const Pattern& a, bool symmetric);

// The same in two halves: the children, and then all the rest.
Assembly link_children(const Tree& tree);
void map_places(const Tree& tree, const Pattern& a, bool symmetric, Assembly& assembly);

// In a forward solve each child drops its contributions into slots of its parent's inbox, grouped by row:
// row i of front f sums the slots starts[o + i] .. starts[o + i + 1] - 1, where o = inbox_offset(tree, f).
struct Inboxes {
  Array<Index> starts;
  Array<Index> slots;  // Parallel to the tree's lists. A root's contributions stay in the order of its list.
};

inline Count inbox_offset(const Tree& tree, Index f) { return tree.start[f] + tree.first[f] + f; }

Inboxes map_inboxes(const Tree& tree, const Assembly& assembly, const Array<Index>& map);

}  // namespace arborlu::detail
