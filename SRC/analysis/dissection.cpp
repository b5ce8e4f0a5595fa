#include "analysis/dissection.h"

#include <bit>
#include <memory>
#include <mutex>
#include <numeric>

#include "analysis/bisection.h"
#include "analysis/library_orderings.h"
#include "analysis/minimum_fill.h"

namespace arborlu::detail {
namespace {

constexpr Index leaf_vertices = 400;  // Dissecting less gains under 1% of the flops over the greedy ordering.
constexpr Index worst_split = 32;     // A graph whose best separator cuts off a lesser part has no good one.
constexpr Index cached_vertices = 20000;  // The numbering of a smaller graph hardly affects speed.

// Numbers the vertices that it is shown, in order of first sight.
class Numbering {
 public:
  explicit Numbering(std::size_t most) : table_(std::bit_ceil(2 * most), none) {}

  Index operator()(Index v) {
    const std::size_t mask = table_.size() - 1;
    std::size_t slot = (static_cast<std::uint64_t>(v) * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (table_[slot] != none && vertices_[table_[slot]] != v) slot = (slot + 1) & mask;
    if (table_[slot] == none) {
      table_[slot] = length(vertices_);
      vertices_.push_back(v);
    }
    return table_[slot];
  }
  std::span<const Index> vertices() const { return vertices_; }

 private:
  std::vector<Index> table_, vertices_;
};

// The subgraph of `vertices`, followed by their neighbours, which have no edges among themselves.
Graph with_halo(const Graph& whole, std::span<const Index> vertices) {
  const Index count = length(vertices);
  std::size_t entries = 0;
  for (const Index v : vertices) entries += whole.degree(v);
  Numbering number(std::min<std::size_t>(count + entries, whole.order()));
  for (const Index v : vertices) number(v);
  Graph graph;
  graph.index.resize(2 * entries);
  graph.rows.resize(count);
  Index end = 0;
  for (Index k = 0; k < count; ++k) {
    graph.rows[k] = {end, end + whole.degree(vertices[k])};
    for (const Index u : whole.row(vertices[k])) graph.index[end++] = number(u);
  }
  graph.rows.resize(number.vertices().size(), {0, 0});
  for (Index e = 0; e < end; ++e)
    if (graph.index[e] >= count) ++graph.rows[graph.index[e]].end;
  for (Index h = count; h < graph.order(); ++h) end += std::exchange(graph.rows[h], {end, end}).end;
  for (Index k = 0; k < count; ++k)
    for (const Index u : graph.row(k))
      if (u >= count) graph.index[graph.rows[u].end++] = k;
  graph.index.resize(end);
  graph.weight.resize(graph.order());
  for (Index k = 0; k < graph.order(); ++k)
    graph.total_weight += graph.weight[k] = whole.weight[number.vertices()[k]];
  return graph;
}

// The subgraph of `vertices`. `local` has their places in it, and none for their other neighbours.
Graph subgraph(const Graph& graph, std::span<const Index> vertices, std::span<const Index> local) {
  const Index n = length(vertices);
  Graph part{Array<Range>(n), {}, Array<Index>(n), {}};
  fork_ranges(n, [&](Range range) {
    for (Index k = range.begin; k < range.end; ++k) {
      part.rows[k].begin = graph.degree(vertices[k]);
      part.weight[k] = graph.weight[vertices[k]];
    }
  });
  Index room = 0;
  for (Range& row : part.rows) room += std::exchange(row.begin, room);
  part.total_weight = std::reduce(part.weight.begin(), part.weight.end());
  part.index.resize(room);
  fork_ranges(n, [&](Range range) {
    for (Index k = range.begin; k < range.end; ++k) {
      Index end = part.rows[k].begin;
      for (const Index u : graph.row(vertices[k])) {
        part.index[end] = local[u];
        end += local[u] == none ? 0 : 1;
      }
      part.rows[k].end = end;
    }
  });
  return part;
}

// Each vertex's place in its part of `vertices`.
Array<Index> places_in(std::span<const Index> vertices, const std::vector<Range>& parts) {
  Array<Index> local(vertices.size());
  for (const Range part : parts) {
    fork_ranges(part.end - part.begin, [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k) local[vertices[part.begin + k]] = k;
    });
  }
  return local;
}

// Each piece of the graph owns a range of the order, which holds its vertices and which it rearranges.
class Dissector {
 public:
  explicit Dissector(const Graph& whole) : whole_(whole), order_(natural_order(whole.order())) {}

  Array<Index> run() {
#pragma omp parallel if (whole_.order() >= task_vertices && omp_in_parallel() == 0)
#pragma omp single
    failure_.guard([&] { start(); });
    failure_.rethrow();
    sort_separators();
    return std::move(order_);
  }

 private:
  // The parts that a separator or a lack of edges leaves. Those that are yet to be copied out share it.
  struct Split {
    Array<Index> vertices;  // Part by part, and the separator last.
    Array<Index> local;     // Each vertex's place in its part; none in the separator.
    std::vector<Range> parts;
  };

  static bool is_leaf(Range part) { return part.end - part.begin <= leaf_vertices; }

  static void rearrange(std::span<Index> piece, std::span<const Index> order) {
    const Array<Index> before(piece.begin(), piece.end());
    fork_ranges(length(piece), [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k) piece[k] = before[order[k]];
    });
  }

  void order_leaf(std::span<Index> piece) const {
    rearrange(piece, minimum_fill_order(with_halo(whole_, piece), length(piece)));
  }

  // By each vertex's earliest neighbour. The part of a separator that borders a subtree is then consecutive,
  // so an update is added to its parent in long runs.
  void sort_separators() {
    Array<Index> position(order_.size());
    parallel_for(length(order_), light_grain, [&](Index k) { position[order_[k]] = k; });
    parallel_for(length(separators_), 16, [&](Index s) {
      std::vector<std::pair<Index, Index>> keyed;
      for (const Index v : separators_[s]) {
        Index earliest = position[v];
        for (const Index u : whole_.row(v)) earliest = std::min(earliest, position[u]);
        keyed.emplace_back(earliest, v);
      }
      std::sort(keyed.begin(), keyed.end());
      for (Index k = 0; k < length(keyed); ++k) separators_[s][k] = keyed[k].second;
    });
  }

  // Small components share a leaf.
  static Split split_components(LevelSets levels) {
    Split split{std::move(levels.vertices), {}, {}};
    for (Index c = 0; c < levels.components(); ++c) {
      const Index end = levels.component_start[c + 1];
      if (c > 0 && is_leaf({split.parts.back().begin, end}))
        split.parts.back().end = end;
      else
        split.parts.push_back({levels.component_start[c], end});
    }
    split.local = places_in(split.vertices, split.parts);
    return split;
  }

  // The parts keep the order of the search, in which neighbours are close in memory.
  static Split split_sides(const LevelSets& levels, const Separator& separator) {
    const Index n = length(levels.vertices), inside = n - length(separator.members);
    const auto left = static_cast<Index>(std::count(separator.side.begin(), separator.side.end(), left_side));
    Split split{Array<Index>(n), Array<Index>(n), {{0, left}, {left, inside}}};
    const std::array<Index, 3> first{0, left, inside};
    std::array<Index, 3> filled{};
    for (Index k = 0; k < n; ++k) {
      const Index v = levels.vertices[k];
      const Side side = separator.side[v];
      split.local[v] = filled[side]++;
      split.vertices[first[side] + split.local[v]] = v;
    }
    for (const Index v : separator.members) split.local[v] = none;
    return split;
  }

  // A large graph is first copied in search order, in which every later pass is several times quicker.
  void start() {
    const RandomStream random(1);
    if (whole_.order() <= cached_vertices) return dissect(whole_, order_, Searches(), random);
    LevelSets levels = search_levels(whole_, 0);
    if (levels.components() > 1) return divide(whole_, std::move(levels), order_, Searches(), random);
    const Graph graph =
        subgraph(whole_, levels.vertices, places_in(levels.vertices, {Range{0, whole_.order()}}));
    order_.swap(levels.vertices);
    divide(graph, std::move(levels), order_, Searches(), random);
  }

  void dissect(const Graph& graph, std::span<Index> piece, Searches searches, RandomStream random) {
    if (is_leaf({0, graph.order()})) return order_leaf(piece);
    divide(graph, search_levels(graph, 0), piece, searches, random);
  }

  void divide(const Graph& graph, LevelSets levels, std::span<Index> piece, Searches searches,
              RandomStream random) {
    Split split;
    if (levels.components() > 1) {
      split = split_components(std::move(levels));
    } else {
      const double share = static_cast<double>(graph.order()) / whole_.order();
      const Bisection bisection = bisect(graph, levels, searches, share, random.branch(0));
      const auto [left, right, middle] = bisection.separator.weights;
      if (std::min(left, right) < graph.total_weight / worst_split + 1) return order_leaf(piece);
      split = split_sides(levels, bisection.separator);
      searches = bisection.for_parts;
      const std::lock_guard lock(mutex_);
      separators_.push_back(piece.last(bisection.separator.members.size()));
    }
    rearrange(piece, split.vertices);
    fork_join(length(split.parts), graph.order() >= 8 * task_vertices, [&](Index k) {
      const auto [begin, end] = split.parts[k];
      const std::span<Index> own = piece.subspan(begin, end - begin);
      if (is_leaf(split.parts[k])) return order_leaf(own);
      spawn(subgraph(graph, std::span(split.vertices).subspan(begin, end - begin), split.local), own,
            searches, random.branch(k + 1));
    });
  }

  // Nothing waits for the task, so a graph is freed as soon as its parts are copied out.
  void spawn(Graph part, std::span<Index> piece, Searches searches, RandomStream random) {
    if (part.order() < task_vertices / 4) return dissect(part, piece, searches, random);
    const auto graph = std::make_shared<const Graph>(std::move(part));
#pragma omp task firstprivate(graph, piece, searches, random)
    failure_.guard([&] { dissect(*graph, piece, searches, random); });
  }

  const Graph& whole_;
  Array<Index> order_;
  std::vector<std::span<Index>> separators_;  // In any order.
  std::mutex mutex_;                          // Guards separators_.
  FirstException failure_;
};

}  // namespace

Array<Index> dissection_order(const Graph& graph) { return Dissector(graph).run(); }

}  // namespace arborlu::detail
