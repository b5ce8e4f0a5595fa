// Merge fronts: fronts without pivots that sum the small updates of a crowd of siblings.
#pragma once

#include "analysis/tree.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

constexpr Index most_children = 16;    // A front adds its children's updates one after another.
constexpr Index most_merge_rows = 64;  // A larger merge front costs more traffic than it saves time.

// Gathers siblings under a hierarchy of merge fronts until their parent has few enough children, or no more
// of them fit one. The tree's columns are its rows, and it has no column order yet. If it has no row list,
// neither has the result, and the graph and its vertices' positions give the few lists that are needed.
Tree limit_fan_in(Tree tree, const Pattern& graph, std::span<const Index> position);

}  // namespace arborlu::detail
