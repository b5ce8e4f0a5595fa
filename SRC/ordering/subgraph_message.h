// The parts of a dissection that one process orders for another, and their form as a message.
#pragma once

#include "ordering/bisection.h"
#include "ordering/coarsening.h"

namespace arborlu::detail {

// A part of a graph that is yet to be ordered, with everything on which its order depends.
struct Subgraph {
  struct Terms {
    Index vertices;        // The first so many of its graph. The others are their neighbours.
    Index whole_vertices;  // Of the graph that it is a part of.
    Thoroughness thoroughness;
    Searches searches;
    RandomStream random{0};
  } terms;
  Graph graph;
  Coarsening patches;  // Empty if the dissection uses none.
};

struct SubgraphOrder {
  Array<Index> vertices;
  Array<Range> separators;  // Their places in that order.
};

using Message = Array<Index>;

void append(Message& message, const Subgraph& part);
void append(Message& message, const SubgraphOrder& order);

// Each reads what was appended, and moves past it.
Subgraph read_subgraph(std::span<const Index>& message);
SubgraphOrder read_order(std::span<const Index>& message);

}  // namespace arborlu::detail
