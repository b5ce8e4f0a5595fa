#include "ordering/graph.h"

#include <limits>
#include <vector>

#include "sparse/grouping.h"
#include "sparse/touched.h"

namespace arborlu::detail {

Index Graph::entries() const {
  return static_cast<Index>(sum_over(order(), 4 * light_grain, [&](Index v) { return degree(v); }));
}

Graph graph_of(const Pattern& pattern) {
  const Index n = pattern.order();
  Graph graph{Array<Range>(n),
              Array<Index>(narrow(pattern.entries(), "the number of entries of A + A^T")),
              Array<Index>(n),
              {},
              n};
  parallel_for(n, grain_of(pattern), [&](Index v) {
    const auto begin = static_cast<Index>(pattern.start[v]);
    Index end = begin;
    for (const Index u : pattern.row(v)) {
      graph.index[end] = u;
      end += u == v ? 0 : 1;
    }
    graph.rows[v] = {begin, end};
    graph.weight[v] = 1;
  });
  return graph;
}

RowWriter::RowWriter(Graph& graph, Count room, double likely) : graph_(graph) {
  graph.index.resize(std::min<Count>(room, std::numeric_limits<Index>::max()));
  touch(graph.index.data(), std::min(static_cast<Count>(likely), std::ssize(graph.index)));
}

void RowWriter::write(Range vertices, std::span<const Index> entries) {
  const Index first =
      narrow(used_ += std::ssize(entries), "the number of entries of A + A^T") - length(entries);
  std::ranges::copy(entries, graph_.index.begin() + first);
  for (Index v = vertices.begin, begin = first; v < vertices.end; begin = graph_.rows[v++].end)
    graph_.rows[v] = {begin, first + graph_.rows[v].end};
}

Index sum_of_degrees(const Graph& graph, std::span<const Index> vertices) {
  Index sum = 0;
  for (const Index v : vertices) sum += graph.degree(v);
  return sum;
}

Graph with_halo(const Graph& whole, std::span<const Index> vertices, std::span<Index> local) {
  const Index count = length(vertices);
  const std::size_t entries = sum_of_degrees(whole, vertices);
  Array<Index> listed(count + entries + 1);
  Index known = 0;
  const auto number = [&](Index v) {
    const bool is_new = local[v] == none;
    listed[known] = v;
    const Index k = local[v] = is_new ? known : local[v];
    known += is_new ? 1 : 0;
    return k;
  };
  for (const Index v : vertices) number(v);
  Graph graph;
  graph.index.resize(2 * entries);
  graph.rows.resize(count);
  Index end = 0;
  for (Index k = 0; k < count; ++k) {
    graph.rows[k] = {end, end + whole.degree(vertices[k])};
    for (const Index u : whole.row(vertices[k])) graph.index[end++] = number(u);
  }
  for (Index k = 0; k < known; ++k) local[listed[k]] = none;
  graph.rows.resize(known, {0, 0});
  for (Index e = 0; e < end; ++e)
    if (graph.index[e] >= count) ++graph.rows[graph.index[e]].end;
  for (Index h = count; h < graph.order(); ++h) end += std::exchange(graph.rows[h], {end, end}).end;
  for (Index k = 0; k < count; ++k)
    for (const Index u : graph.row(k))
      if (u >= count) graph.index[graph.rows[u].end++] = k;
  graph.index.resize(end);
  graph.weight.resize(graph.order());
  for (Index k = 0; k < graph.order(); ++k) graph.total_weight += graph.weight[k] = whole.weight[listed[k]];
  return graph;
}

Graph subgraph(const Graph& graph, std::span<const Index> vertices, std::span<const Index> local) {
  const Index n = length(vertices), tasks = tasks_for(n * std::int64_t{8});
  Graph part{Array<Range>(n), {}, Array<Index>(n), {}};
  std::vector<Index> first_slot(tasks + 1, 0), weights(tasks);
  fork_join(tasks, true, [&](Index t) {
    const Range range = part_of(n, t, tasks);
    Index slots = 0, weight = 0;
    for (Index k = range.begin; k < range.end; ++k) {
      slots += graph.degree(vertices[k]);
      weight += part.weight[k] = graph.weight[vertices[k]];
    }
    first_slot[t + 1] = slots;
    weights[t] = weight;
  });
  std::partial_sum(first_slot.begin(), first_slot.end(), first_slot.begin());
  part.total_weight = std::reduce(weights.begin(), weights.end());
  part.index.resize(first_slot.back());
  const bool weighted = !graph.edge_weight.empty();
  if (weighted) part.edge_weight.resize(first_slot.back());
  fork_join(tasks, true, [&](Index t) {
    constexpr Index ahead = 8;  // The rows may lie anywhere.
    const Range range = part_of(n, t, tasks);
    Index end = first_slot[t];
    for (Index k = range.begin; k < range.end; ++k) {
      if (k + ahead < range.end)
        __builtin_prefetch(graph.index.data() + graph.rows[vertices[k + ahead]].begin);
      const Index begin = end;
      for (auto [e, stop] = graph.rows[vertices[k]]; e < stop; ++e) {
        const Index u = local[graph.index[e]];
        part.index[end] = u;
        if (weighted) part.edge_weight[end] = graph.edge_weight[e];
        end += u == none ? 0 : 1;
      }
      part.rows[k] = {begin, end};
    }
  });
  return part;
}

}  // namespace arborlu::detail
