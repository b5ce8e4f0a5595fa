// Threaded nested dissection.
#pragma once

#include "analysis/graph.h"

namespace arborlu::detail {

// The vertex to eliminate at each step; the same for any number of threads.
Array<Index> dissection_order(const Graph& graph);

}  // namespace arborlu::detail
