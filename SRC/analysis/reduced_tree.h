// The elimination tree of a graph that was reduced before it was ordered.
#pragma once

#include "analysis/elimination_tree.h"
#include "ordering/reduction.h"

namespace arborlu::detail {

// The order is one of the core. Only the rest of the graph is read. The stages know the parents and the
// counts of the other columns.
EliminationTree elimination_tree(const Reduction& reduction, Array<Index> order);

}  // namespace arborlu::detail
