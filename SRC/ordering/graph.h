// The weighted graphs that the orderings work on, with their random streams and tasks.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "base/scramble.h"
#include "sparse/forest.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Rows are in no order and may have gaps between them, so that threads can fill them without counting first.
struct Graph {
  Array<Range> rows;
  Array<Index> index;
  Array<Index> weight;       // The unknowns that each vertex stands for.
  Array<Index> edge_weight;  // Beside index; empty where all are 1.
  Index total_weight = 0;

  Index order() const { return length(rows); }
  Index degree(Index v) const { return rows[v].end - rows[v].begin; }
  Index entries() const;
  std::span<const Index> row(Index v) const {
    return {index.data() + rows[v].begin, index.data() + rows[v].end};
  }
};

inline Index weight_of(const Pattern& /*graph*/, Index /*v*/) { return 1; }
inline Index weight_of(const Graph& graph, Index v) { return graph.weight[v]; }

// For a pass over rows that are scattered in memory, of which the next are listed. A row's bounds are fetched
// first, and its entries once those have arrived. Unless it is inlined early, GCC drops the call.
template <class G>
[[gnu::always_inline]] inline void prefetch_rows(const G& graph, std::span<const Index> next) {
  constexpr std::size_t ahead = 8;
  if (next.size() <= 2 * ahead) return;
  if constexpr (std::is_same_v<G, Graph>)
    __builtin_prefetch(&graph.rows[next[2 * ahead]]);
  else
    __builtin_prefetch(&graph.start[next[2 * ahead]]);
  const auto row = graph.row(next[ahead]);
  __builtin_prefetch(row.data());
  __builtin_prefetch(row.data() + row.size());
}

// The graph of a symmetric pattern without its diagonal. Its rows ascend, and its weights are 1.
Graph graph_of(const Pattern& pattern);

// Lets threads fill a graph's rows without counting them first. Only where the rows lie depends on timing.
class RowWriter {
 public:
  // The graph may get up to `room` entries, and is likely to get about `likely` of them.
  RowWriter(Graph& graph, Count room, double likely);

  // The vertices' rows lie one after another in `entries`, and each vertex's range so far has only its end
  // there.
  void write(Range vertices, std::span<const Index> entries);
  void finish() { graph_.index.resize(used_); }

 private:
  Graph& graph_;
  std::atomic<Count> used_ = 0;
};

// The subgraph of `vertices`, with its rows in the same sequence. `local` has their places in it, and none
// for their other neighbours. The work is spread as tasks of the current team.
Graph subgraph(const Graph& graph, std::span<const Index> vertices, std::span<const Index> local);

Index sum_of_degrees(const Graph& graph, std::span<const Index> vertices);

// The subgraph of `vertices`, followed by their neighbours, which have no edges among themselves. `local` has
// none for each vertex, before and after.
Graph with_halo(const Graph& whole, std::span<const Index> vertices, std::span<Index> local);
// The same for a piece of an order of all the vertices, whose inverse is `place`. Threads can share that.
Graph with_halo(const Graph& whole, std::span<const Index> order, std::span<const Index> place, Range piece);

// Cheap to seed, so that every task has its own and no result depends on which thread ran first.
class RandomStream {
 public:
  explicit RandomStream(std::uint64_t seed) : state_(seed) {}
  Index below(Index bound) { return static_cast<Index>((next() >> 32) * bound >> 32); }
  void shuffle(std::span<Index> items) {
    for (Index k = 1; k < length(items); ++k) std::swap(items[k], items[below(k + 1)]);
  }
  RandomStream branch(Index k) const { return RandomStream(scramble(state_ + k + 1)); }

 private:
  std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  std::uint64_t state_;
};

// A search of fewer vertices, or a pass over fewer entries, does not pay for a task.
constexpr Index task_vertices = 1024, task_entries = 30000;

// Calls work() on one thread of a team if `spread`, and waits for all the tasks that it spawns.
template <class Work>
void with_tasks(bool spread, Work work) {
  FirstException first;
#pragma omp parallel if (spread && omp_in_parallel() == 0)
#pragma omp single
  first.guard(work);
  first.rethrow();
}

// Calls body(k) for each k of [0, count), as tasks of the current team if `spread`, and waits for them.
template <class Body>
void fork_join(Index count, bool spread, Body&& body) {
  if (!spread || count <= 1) {
    for (Index k = 0; k < count; ++k) body(k);
    return;
  }
  FirstException first;
  // The number of tasks is limited because the runtime would run a loop of very many on one thread.
#pragma omp taskloop num_tasks(8 * omp_get_num_threads()) shared(first, body)
  for (std::size_t k = 0; k < static_cast<std::size_t>(count); ++k)
    first.guard([&] { body(static_cast<Index>(k)); });
  first.rethrow();
}

// The k-th of so many equal pieces of [0, count).
inline Range part_of(Index count, Index k, Index pieces) {
  return {static_cast<Index>(Count{count} * k / pieces), static_cast<Index>(Count{count} * (k + 1) / pieces)};
}

// The tasks that a pass over so many entries pays for.
inline Index tasks_for(Count entries) {
  return static_cast<Index>(std::clamp<Count>(entries / task_entries, 1, omp_get_num_threads()));
}

// Calls body(range) on pieces of [0, count), as tasks. No result may depend on where the pieces end.
template <class Body>
void fork_ranges(Index count, Index pieces, Body&& body) {
  fork_join(pieces, true, [&](Index k) { body(part_of(count, k, pieces)); });
}

}  // namespace arborlu::detail
