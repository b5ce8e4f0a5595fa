// Shrinks a graph that has too many entries for the orderings, whose offsets have 32 bits.
#pragma once

#include <limits>
#include <vector>

#include "sparse/grouping.h"

namespace arborlu::detail {

constexpr Count most_ordered_entries = std::numeric_limits<Index>::max() - 1;

// A graph with a vertex for each set of another's. The sets are twins, which costs no fill. If that leaves
// too many entries, neighbours are joined in pairs, again and again.
class Contraction {
 public:
  // The graph's diagonal is ignored, and the leaders are its find_leaders.
  Contraction(const Pattern& graph, std::span<const Index> leaders, Count most_entries);

  const Pattern& graph() const { return graph_; }

  // The order of the original vertices that follows from one of the sets.
  Array<Index> expand(Array<Index> order) const;

 private:
  void join(const Pattern& graph, std::span<const Index> leaders, bool are_twins);

  Pattern graph_;
  std::vector<Groups<Index>> steps_;  // The members of each set, as vertices of the step before.
};

}  // namespace arborlu::detail
