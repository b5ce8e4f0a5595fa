#include "ordering/level_sets.h"

namespace arborlu::detail {

LevelSets search_levels(const Graph& graph, Index source) {
  enum class Seen : std::uint8_t { no, yes };
  const Index n = graph.order();
  LevelSets levels{Array<Index>(n + 1), {0}};  // The search writes one place past the queue.
  Array<Seen> seen(n, Seen::no);
  Index* const queue = levels.vertices.data();
  Index passed = 0;
  for (Index head = 0, tail = 0, unreached = 0; tail < n; source = unreached) {
    queue[tail++] = source;
    seen[source] = Seen::yes;
    while (head < tail) {
      const Range level{head, tail};
      Index weight = 0;
      for (; head < level.end; ++head) {
        prefetch_rows(graph, {queue + head, queue + tail});
        weight += graph.total_weight == n ? 1 : graph.weight[queue[head]];
        for (const Index u : graph.row(queue[head])) {
          queue[tail] = u;
          tail += seen[u] == Seen::no ? 1 : 0;
          seen[u] = Seen::yes;
        }
      }
      const SideWeights weights{passed, graph.total_weight - passed - weight, weight};
      if (passed == 0 || separator_cost(weights) < levels.cost()) {
        levels.best_level = level;
        levels.best_weights = weights;
      }
      passed += weight;
      ++levels.depth;
    }
    levels.component_start.push_back(tail);
    while (tail < n && seen[unreached] == Seen::yes) ++unreached;
  }
  levels.vertices.pop_back();
  return levels;
}

std::vector<Range> pack_components(std::span<const Index> starts, Index most) {
  std::vector<Range> parts;
  for (Index c = 1; c < length(starts); ++c) {
    if (c > 1 && starts[c] - parts.back().begin <= most)
      parts.back().end = starts[c];
    else
      parts.push_back({starts[c - 1], starts[c]});
  }
  return parts;
}

Separator best_level_as_separator(const LevelSets& levels) {
  const auto first = levels.vertices.begin();
  Separator separator{Array<Side>(levels.vertices.size(), right_side),
                      {first + levels.best_level.begin, first + levels.best_level.end},
                      levels.best_weights};
  for (Index k = 0; k < levels.best_level.begin; ++k) separator.side[first[k]] = left_side;
  for (const Index v : separator.members) separator.side[v] = in_separator;
  return separator;
}

}  // namespace arborlu::detail
