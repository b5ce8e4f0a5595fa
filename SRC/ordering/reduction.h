// Shrinks a graph to the core that needs a real ordering.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "ordering/twins.h"

namespace arborlu::detail {

constexpr Index low_degree = 7;

// Vertices of low degree, no two adjacent, that are eliminated together. Each is listed with its neighbours
// at that time, padded with none.
struct Elimination {
  Index vertex;
  std::array<Index, low_degree> neighbours;
};
using Round = Array<Elimination>;

// Rounds of elimination, and then a merger of twins, of which their fill makes more. A stage names vertices
// by their numbers before it.
struct Stage {
  Index count = 0;      // Of the vertices before it.
  Array<Index> weight;  // Of each of those. Empty where all are 1.
  std::vector<Round> rounds;
  VertexSets left;  // The vertices after it.
};

struct Reduction {
  std::vector<Stage> stages;
  Graph rest;  // What the stages leave, with their fill.
  // Its dense rows, which go last. Only if there are any, its other vertices are listed, and their graph is
  // reduced further.
  Array<Index> dense, others;
  std::unique_ptr<Reduction> of_others;

  const Graph& core() const { return of_others ? of_others->rest : rest; }
};

// The diagonal is ignored. The leaders are the graph's find_leaders.
Reduction reduce(const Pattern& graph, std::span<const Index> leaders);

}  // namespace arborlu::detail
