#include "ordering/graph.h"

#include <limits>
#include <unordered_map>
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

namespace {

// known(u) is the number of one of `vertices`. For another vertex it is `none`, and later(u) is then a place
// for its number, which has none until it is met.
template <class Known, class Later>
Graph copy_with_halo(const Graph& whole, std::span<const Index> vertices, Known known, Later later) {
  const Index count = length(vertices);
  std::vector<Index> halo;
  const auto number = [&](Index u) {
    if (const Index k = known(u); k != none) return k;
    Index& k = later(u);
    if (k != none) return k;
    halo.push_back(u);
    return k = count + length(halo) - 1;
  };
  Graph graph;
  graph.index.resize(2 * std::size_t(sum_of_degrees(whole, vertices)));
  graph.rows.resize(count);
  Index end = 0;
  for (Index k = 0; k < count; ++k) {
    prefetch_rows(whole, vertices.subspan(k));
    graph.rows[k] = {end, end + whole.degree(vertices[k])};
    for (const Index u : whole.row(vertices[k])) graph.index[end++] = number(u);
  }
  for (const Index u : halo) later(u) = none;
  graph.rows.resize(count + halo.size(), {0, 0});
  for (Index e = 0; e < end; ++e)
    if (graph.index[e] >= count) ++graph.rows[graph.index[e]].end;
  for (Index h = count; h < graph.order(); ++h) end += std::exchange(graph.rows[h], {end, end}).end;
  for (Index k = 0; k < count; ++k)
    for (const Index u : graph.row(k))
      if (u >= count) graph.index[graph.rows[u].end++] = k;
  graph.index.resize(end);
  graph.weight.resize(graph.order());
  for (Index k = 0; k < graph.order(); ++k)
    graph.total_weight += graph.weight[k] = whole.weight[k < count ? vertices[k] : halo[k - count]];
  return graph;
}

}  // namespace

Graph with_halo(const Graph& whole, std::span<const Index> vertices, std::span<Index> local) {
  for (Index k = 0; k < length(vertices); ++k) local[vertices[k]] = k;
  Graph graph = copy_with_halo(
      whole, vertices, [&](Index u) { return local[u]; }, [&](Index u) -> Index& { return local[u]; });
  for (const Index v : vertices) local[v] = none;
  return graph;
}

Graph with_halo(const Graph& whole, std::span<const Index> order, std::span<const Index> place, Range piece) {
  std::unordered_map<Index, Index> halo;
  return copy_with_halo(
      whole, order.subspan(piece.begin, piece.size()),
      [&](Index u) {
        return place[u] >= piece.begin && place[u] < piece.end ? place[u] - piece.begin : none;
      },
      [&](Index u) -> Index& { return halo.try_emplace(u, none).first->second; });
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
