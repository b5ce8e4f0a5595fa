// The elimination tree of an ordered graph, and the column counts of its factor.
#pragma once

#include "ordering/graph.h"

namespace arborlu::detail {

// Columns are named by their position in a postorder of the tree.
struct EliminationTree {
  Array<Index> order, position;  // The vertex at each position, and the inverse.
  Array<Index> parent;           // For each column; none for a root.
  Array<Index> size;             // For each column, the columns in its subtree.
  Array<Index> below;            // For each column, its entries under the diagonal of L.
};

// `order` lists the vertices as they are eliminated.
EliminationTree elimination_tree(const Pattern& graph, std::span<const Index> order);

// The same for vertices that stand for several unknowns each. `below` counts unknowns, but not the column's
// own.
EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order);

}  // namespace arborlu::detail
