// From the elimination tree to fronts: relaxed supernodes and their rows.
#pragma once

#include "analysis/elimination_tree.h"
#include "analysis/symbolic.h"

namespace arborlu::detail {

constexpr Index pivots_in_one_step = 32;  // A wider front takes several steps, each as long as a level.

// Merges columns into fronts wherever the costs say that it pays. The result lacks only its column order.
Tree form_fronts(const Pattern& graph, EliminationTree columns, const CostModel& costs);

}  // namespace arborlu::detail
