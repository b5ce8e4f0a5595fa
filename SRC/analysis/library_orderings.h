// Orderings from other libraries. Each orders the subgraph of the first `count` vertices, and returns the
// vertex to eliminate at each step.
#pragma once

#include "sparse/pattern.h"

namespace arborlu::detail {

Array<Index> metis_order(const Pattern& graph, Index count);
Array<Index> amd_order(const Pattern& graph, Index count);
Array<Index> natural_order(Index count);

}  // namespace arborlu::detail
