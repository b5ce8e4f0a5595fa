// From the elimination tree to fronts: relaxed supernodes.
#pragma once

#include "analysis/cost_model.h"
#include "analysis/elimination_tree.h"

namespace arborlu::detail {

constexpr Index pivots_in_one_step = 32;  // Each further step of a wider front takes as long as a level.

// Merges columns into fronts wherever the costs say that it pays. The result lacks its column order and its
// row list. Of the columns, only the positions remain of use, and they become the tree's.
Tree form_fronts(EliminationTree& columns, const CostModel& costs);

// A front's diagonal block is stored square, though a symmetric one uses half of it. Cutting each large root
// into a chain of two saves half of that waste, for the price of one small update.
void halve_roots(Tree& tree);

}  // namespace arborlu::detail
