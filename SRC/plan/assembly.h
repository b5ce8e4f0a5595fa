// Where the entries of A and the children's updates go in each front of a tree.
#pragma once

#include "analysis/tree.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

struct Place {
  Index row, column;  // Both are counted within a front.
};

struct Coupling {
  EntryIndex entry;
  Index known;  // The position of the unknown that it multiplies.
};

// The entries of A between the stages of a block triangular form. Stage s has the targets stage_start[s] ..
// stage_start[s + 1] - 1, which are positions, and target k has the terms start[k] .. start[k + 1] - 1.
struct Couplings {
  Array<Count> stage_start;
  Array<Index> targets;
  Array<Count> start;
  Array<Coupling> terms;
};

struct Assembly {
  // The children of each front, largest update first. Sums over children take this order, or its reverse.
  Array<Index> child_start, children;

  // For each entry of the tree's lists, the index of the same row or column in the parent's front; these
  // ascend. For a root, it is the index among the positions that are not eliminated.
  Array<Index> row_map, column_map;

  // A's entries are regrouped by front. An entry's index in that order is its slot.
  Array<EntryIndex> slot_start;  // Where each front's slots start, with the total at the end.
  Array<Place> places;           // The place of each slot in its front.
  Array<EntryIndex> slots;       // The slot of each entry of A, or no_entry if no front takes it.

  Couplings row_couplings, column_couplings;  // Only a plan has them. The second serve transposed solves.

  std::span<const Index> children_of(Index f) const {
    return {children.data() + child_start[f], children.data() + child_start[f + 1]};
  }
};

// An entry belongs to the front that eliminates its row or its column, whichever comes first. The fronts of a
// symmetric matrix take the lower triangle only.
Assembly map_assembly(const Tree& tree, const Pattern& a, bool symmetric);

// The two steps of map_assembly. The first fills the children, which is all that scheduling needs.
Assembly link_children(const Tree& tree);
void map_places(const Tree& tree, const Pattern& a, bool symmetric, Assembly& assembly);

// In a forward solve each child writes its contributions to slots of a buffer of its parent, the inbox. The
// slots are grouped by row: row i of front f sums the slots starts[o + i] .. starts[o + i + 1] - 1, where
// o = inbox_offset(tree, f).
struct Inboxes {
  Array<Index> starts;
  // For each entry of the tree's lists, its slot in the parent's inbox. A root's contributions stay in the
  // order of its list.
  Array<Index> slots;
};

inline Count inbox_offset(const Tree& tree, Index f) { return tree.start[f] + tree.first[f] + f; }

Inboxes map_inboxes(const Tree& tree, const Assembly& assembly, const Array<Index>& map);

}  // namespace arborlu::detail
