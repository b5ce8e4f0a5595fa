// The greedy ordering of a dissection's leaves.
#pragma once

#include "ordering/graph.h"

namespace arborlu::detail {

// Orders some vertices of a graph by approximate minimum fill, and returns their places in `vertices`. Their
// neighbours are eliminated later, and only add to degrees. `local` has none for each vertex of the graph,
// before and after.
Array<Index> leaf_order(const Graph& graph, std::span<const Index> vertices, std::span<Index> local);

}  // namespace arborlu::detail
