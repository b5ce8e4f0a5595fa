#include "ordering/reduction.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sparse/grouping.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

// A round must remove one vertex in so many, to pay for its copy of the graph and its level of the tree.
constexpr Index least_yield = 8;
constexpr Index small_core = 1000;  // The greedy ordering takes no time on so few, and chooses better.

constexpr Count vertex_grain = 256;  // Each vertex of a round takes several searches or a sort.

// A vertex's fate is its number in the next graph, or is negative if it leaves. Its complement then has a bit
// for each pair of its neighbours that its elimination joins.
constexpr Index stays = 0, leaves_without_fill = ~0;
constexpr Index pair_bit(Index i, Index j) { return 1 << (i * (i - 1) / 2 + j); }  // For j < i.

// The bisection has no branches, for none could be predicted. The row of u is not empty.
bool are_adjacent(const Graph& graph, Index u, Index v) {
  const Index* place = graph.row(u).data();
  for (Index count = graph.degree(u); count > 1; count -= count / 2)
    place += place[count / 2] <= v ? count / 2 : 0;
  return *place == v;
}

// The rows to eliminate last, by ascending degree. Putting k rows last costs up to k^3, so many are put there
// only if they are so long that they would make the ordering itself slow.
Array<Index> dense_rows(const Graph& graph) {
  const Index count = graph.order();
  const double mean = static_cast<double>(graph.entries()) / std::max(count, 1);
  const double always = 10 * std::sqrt(count);
  const double least = std::max(10 * mean, std::min(40 * mean, always));
  Array<Index> rows = indices_where(count, [&](Index v) { return graph.degree(v) > least; });
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return graph.degree(a) < graph.degree(b); });
  auto first = rows.begin();
  while (first != rows.end() && graph.degree(*first) < std::min(always, std::pow(rows.end() - first, 2)))
    ++first;
  return {first, rows.end()};
}

// Writes the rows of the next graph, one after another.
class NextRows {
 public:
  NextRows(const Graph& graph, std::span<const Index> fate) : graph_(graph), fate_(fate) {}

  std::span<const Index> entries() const { return std::span(entries_).first(used_); }

  void append(Index v) {
    const auto row = graph_.row(v);
    make_room(row.size());
    const std::size_t begin = used_;
    fill_.clear();
    for (const Index u : row) {
      entries_[used_] = fate_[u];
      used_ += fate_[u] >= 0 ? 1 : 0;
      if (fate_[u] < leaves_without_fill) add_fill(v, u);
    }
    if (fill_.empty()) return;
    std::sort(fill_.begin(), fill_.end());
    fill_.erase(std::unique(fill_.begin(), fill_.end()), fill_.end());
    make_room(fill_.size());
    // Both lists ascend, and are merged from their ends.
    std::size_t kept = used_, place = used_ += fill_.size();
    for (std::size_t added = fill_.size(); added > 0;)
      entries_[--place] =
          kept > begin && entries_[kept - 1] > fill_[added - 1] ? entries_[--kept] : fill_[--added];
  }

 private:
  void make_room(std::size_t more) {
    constexpr std::size_t least = 4096;
    if (entries_.size() < used_ + more) entries_.resize(std::max(2 * (used_ + more), least));
  }

  void add_fill(Index v, Index eliminated) {
    const auto row = graph_.row(eliminated);
    const auto own = static_cast<Index>(std::ranges::count_if(row, [&](Index u) { return u < v; }));
    for (Index k = 0; k < length(row); ++k)
      if (k != own && (~fate_[eliminated] & pair_bit(std::max(k, own), std::min(k, own))) != 0)
        fill_.push_back(fate_[row[k]]);
  }

  const Graph& graph_;
  std::span<const Index> fate_;
  Array<Index> entries_;
  std::size_t used_ = 0;
  std::vector<Index> fill_;
};

// The graph of the vertices that stay, which are listed.
Graph next_graph(const Graph& graph, std::span<const Index> kept, Array<Index> fate) {
  constexpr Count most_growth =
      Count{low_degree} * (low_degree - 3);  // Entries, for each vertex that leaves.
  const Index n = length(kept);
  Graph next{Array<Range>(n), {}, Array<Index>(n), {}};
  next.total_weight = static_cast<Index>(sum_over(n, row_grain, [&](Index k) {
    fate[kept[k]] = k;
    return next.weight[k] = graph.weight[kept[k]];
  }));
  RowWriter writer(next, std::ssize(graph.index) + most_growth * (graph.order() - n),
                   static_cast<double>(graph.index.size()) * n / graph.order());
  parallel_ranges(n, vertex_grain, [&](Count begin, Count end) {
    const Range range{static_cast<Index>(begin), static_cast<Index>(end)};
    NextRows rows(graph, fate);
    for (Index k = range.begin; k < range.end; ++k) {
      rows.append(kept[k]);
      next.rows[k].end = length(rows.entries());
    }
    writer.write(range, rows.entries());
  });
  writer.finish();
  return next;
}

// A vertex is eliminated if that adds no more edges than it removes. An edge counts with the product of its
// ends' weights.
Index fate_by_fill(const Graph& graph, Index v) {
  const auto row = graph.row(v);
  Count allowed = 0;
  for (const Index u : row) allowed += Count{graph.weight[u]} * graph.weight[v];
  Index joined = 0;
  for (Index i = 1; i < length(row) && allowed >= 0; ++i)
    for (Index j = 0; j < i; ++j) {
      const Index is_new = are_adjacent(graph, row[i], row[j]) ? 0 : 1;
      allowed -= Count{is_new} * graph.weight[row[i]] * graph.weight[row[j]];
      joined |= is_new * pair_bit(i, j);
    }
  return allowed >= 0 ? ~joined : stays;
}

// Vertices of low degree that add little fill, no two adjacent. Rounds of such sets make a tree of
// logarithmic height.
Array<Index> choose_low_degrees(const Graph& graph) {
  const auto rank = [&](Index v) {
    return static_cast<std::uint64_t>(graph.degree(v)) << 32 | static_cast<std::uint32_t>(v * 0x9e3779b9U);
  };
  Array<Index> fate(graph.order());
  parallel_for(graph.order(), vertex_grain, [&](Index v) {
    fate[v] = stays;
    if (graph.degree(v) > low_degree) return;
    std::uint64_t least = ~std::uint64_t{0};
    for (const Index u : graph.row(v)) least = std::min(least, rank(u));
    if (rank(v) < least) fate[v] = fate_by_fill(graph, v);
  });
  return fate;
}

// From the vertices' present numbers to those before the stage.
void rename(const Stage& stage, Array<Index>& vertices) {
  if (stage.rounds.empty()) return;
  parallel_for(length(vertices), light_grain,
               [&](Index k) { vertices[k] = stage.left.members[vertices[k]]; });
}

// Returns false, and changes nothing, if too few vertices would go.
bool eliminate_round(Graph& graph, Stage& stage) {
  Array<Index> fate = choose_low_degrees(graph);
  const Array<Index> chosen = indices_where(length(fate), [&](Index v) { return fate[v] < 0; });
  if (length(chosen) < length(fate) / least_yield) return false;
  const auto name_of = [&](Index v) { return stage.rounds.empty() ? v : stage.left.members[v]; };
  Round round(chosen.size());
  parallel_for(length(chosen), 2 * vertex_grain, [&](Index k) {
    round[k].vertex = name_of(chosen[k]);
    round[k].neighbours.fill(none);
    std::ranges::transform(graph.row(chosen[k]), round[k].neighbours.begin(), name_of);
  });
  Array<Index> kept = indices_where(length(fate), [&](Index v) { return fate[v] == stays; });
  Graph before = std::exchange(graph, next_graph(graph, kept, std::move(fate)));
  if (stage.rounds.empty()) stage.weight = std::move(before.weight);
  rename(stage, kept);
  stage.left.members = std::move(kept);
  stage.rounds.push_back(std::move(round));
  return true;
}

// Returns whether another stage may find more.
bool add_stage(Reduction& reduction) {
  Graph& graph = reduction.rest;
  Stage stage{graph.order(), {}, {}, {}};
  while (graph.order() > small_core && eliminate_round(graph, stage)) {
  }
  if (stage.rounds.empty()) return false;
  std::optional<Merged> merged = merge_twins(graph, find_leaders(graph));
  if (merged) {
    graph = std::move(merged->graph);
    rename(stage, merged->sets.members);
    stage.left = std::move(merged->sets);
  }
  reduction.stages.push_back(std::move(stage));
  return merged.has_value();
}

void set_dense_rows_aside(Reduction& reduction) {
  reduction.dense = dense_rows(reduction.rest);
  if (reduction.dense.empty()) return;
  Array<Index> fate = filled(reduction.rest.order(), stays);
  for (const Index v : reduction.dense) fate[v] = leaves_without_fill;
  reduction.others = indices_where(length(fate), [&](Index v) { return fate[v] == stays; });
  reduction.of_others = std::make_unique<Reduction>();
  reduction.of_others->rest = next_graph(reduction.rest, reduction.others, std::move(fate));
  while (add_stage(*reduction.of_others)) {
  }
}

}  // namespace

Reduction reduce(const Pattern& graph, std::span<const Index> leaders) {
  Reduction reduction;
  if (std::optional<Merged> merged = merge_twins(graph, leaders)) {
    reduction.rest = std::move(merged->graph);
    reduction.stages.push_back({graph.order(), {}, {}, std::move(merged->sets)});
  } else {
    reduction.rest = graph_of(graph);
  }
  while (add_stage(reduction)) {
  }
  set_dense_rows_aside(reduction);
  return reduction;
}

}  // namespace arborlu::detail
