// Merge fronts: fronts without pivots that sum the small updates of a crowd of siblings.
#pragma once

#include "analysis/tree.h"

namespace arborlu::detail {

constexpr Index most_children = 16;    // A front adds its children's updates one after another.
constexpr Index most_merge_rows = 64;  // A larger merge front costs more traffic than it saves time.

// Gathers siblings under a hierarchy of merge fronts until their parent has few enough children, or no more
// of them fit one. The tree's columns are its rows, and it has no column order yet.
Tree limit_fan_in(Tree tree);

}  // namespace arborlu::detail
