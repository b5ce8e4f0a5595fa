// Twins are adjacent vertices with the same other neighbours, such as the unknowns of one mesh node. An
// ordering can treat each set of them as one vertex.
#pragma once

#include <optional>

#include "ordering/graph.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// For each vertex, the first of its set of twins. Rows ascend, and the diagonal is ignored.
Array<Index> find_leaders(const Pattern& graph);
Array<Index> find_leaders(const Graph& graph);

// Set c is members[start[c]] .. members[start[c + 1] - 1], or members[c] alone if there are no starts.
struct VertexSets {
  Array<Index> members, start;

  std::span<const Index> of(Index c) const {
    if (start.empty()) return {&members[c], 1};
    return {members.data() + start[c], members.data() + start[c + 1]};
  }
};

struct Merged {
  Graph graph;  // A vertex for each set, with the sum of its weights. Its rows ascend.
  VertexSets sets;
};

// There is no result if so few vertices have twins that merging would not pay.
std::optional<Merged> merge_twins(const Pattern& graph, std::span<const Index> leader);
std::optional<Merged> merge_twins(const Graph& graph, std::span<const Index> leader);

}  // namespace arborlu::detail
