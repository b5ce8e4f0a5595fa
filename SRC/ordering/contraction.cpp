#include "ordering/contraction.h"

namespace arborlu::detail {
namespace {

// For each vertex, the first of its pair. It takes the next free neighbour, which in a band or in a mesh that
// is numbered line by line has nearly the same neighbours. Those that find none pair with each other, so the
// graph always shrinks.
Array<Index> pair_neighbours(const Pattern& graph) {
  Array<Index> leaders = filled(graph.order(), none);
  Index lone = none;
  for (Index v = 0; v < graph.order(); ++v) {
    if (leaders[v] != none) continue;
    leaders[v] = v;
    const auto row = graph.row(v);
    const auto partner = std::find_if(std::ranges::upper_bound(row, v), row.end(),
                                      [&](Index u) { return leaders[u] == none; });
    if (partner != row.end())
      leaders[*partner] = v;
    else if (lone != none)
      leaders[v] = std::exchange(lone, none);
    else
      lone = v;
  }
  return leaders;
}

}  // namespace

Contraction::Contraction(const Pattern& graph, std::span<const Index> leaders, Count most_entries) {
  join(graph, leaders, true);
  while (graph_.entries() > most_entries) join(graph_, pair_neighbours(graph_), false);
}

// Sets are numbered in the order of their leaders. A twin's row holds the leader of each set that it touches,
// so the row of a set of twins is part of its leader's.
void Contraction::join(const Pattern& graph, std::span<const Index> leaders, bool are_twins) {
  const Array<Index> firsts = indices_where(graph.order(), [&](Index v) { return leaders[v] == v; });
  const Array<Index> number = invert(firsts, graph.order());
  const Groups<Index>& sets = steps_.emplace_back(group_keys<Index>(
      length(firsts), graph.order(), [&](Index v, auto emit) { emit(number[leaders[v]], v); }));
  graph_ = pattern_from_rows(length(firsts), [&](Index set, auto emit) {
    std::vector<Index> row;
    if (are_twins) {
      for (const Index u : graph.row(firsts[set]))
        if (number[u] != none) row.push_back(number[u]);
    } else {
      for (const Index v : sets.group(set))
        for (const Index u : graph.row(v)) row.push_back(number[leaders[u]]);
      std::ranges::sort(row);
      row.erase(std::unique(row.begin(), row.end()), row.end());
    }
    for (const Index other : row)
      if (other != set) emit(other);
  });
}

Array<Index> Contraction::expand(Array<Index> order) const {
  for (auto sets = steps_.rbegin(); sets != steps_.rend(); ++sets) {
    Array<Index> finer;
    finer.reserve(sets->keys.size());
    for (const Index set : order) std::ranges::copy(sets->group(set), std::back_inserter(finer));
    order = std::move(finer);
  }
  return order;
}

}  // namespace arborlu::detail
