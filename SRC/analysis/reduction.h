// Shrinks a graph to the core that needs a real ordering.
#pragma once

#include "analysis/graph.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

struct Reduction {
  Array<Index> first;  // Vertices of very low degree, which are eliminated before the core.
  Graph core;          // With their fill. Each of its vertices is a set of indistinguishable ones.
  Array<Index> members, member_start;
  Array<Index> last;  // Dense rows.

  // The order of the original vertices that follows from one of the core.
  Array<Index> expand(std::span<const Index> core_order) const;
};

// Reduces the subgraph of the first `count` vertices.
Reduction reduce(const Pattern& graph, Index count);

}  // namespace arborlu::detail
