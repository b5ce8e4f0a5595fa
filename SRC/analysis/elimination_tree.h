// The elimination tree of an ordered graph, and the column counts of its factor.
#pragma once

#include "sparse/pattern.h"

namespace arborlu::detail {

// Columns are named by their position in a postorder of the tree. The kept vertices, which are not in the
// tree, have the last positions.
struct EliminationTree {
  Array<Index> order, position;  // The vertex at each position, and the inverse.
  Array<Index> parent;           // For each eliminated column; none for a root.
  Array<Index> size;             // For each eliminated column, the columns in its subtree.
  Array<Index> below;            // For each eliminated column, its entries under the diagonal of L.
};

// `order` lists the first order.size() vertices, as they are eliminated. The others are kept.
EliminationTree elimination_tree(const Pattern& graph, std::span<const Index> order);

}  // namespace arborlu::detail
