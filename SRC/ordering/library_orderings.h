// Orderings from other libraries. Each returns the vertex to eliminate at each step. The diagonal of a
// graph is ignored.
#pragma once

#include "ordering/graph.h"

namespace arborlu::detail {

Array<Index> metis_order(const Pattern& graph);
Array<Index> amd_order(const Pattern& graph);
Array<Index> amd_order(const Graph& graph);  // Its rows ascend, and its weights are ignored.
Array<Index> natural_order(Index count);

}  // namespace arborlu::detail
