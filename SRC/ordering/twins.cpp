#include "ordering/twins.h"

#include <algorithm>

#include "ordering/twin_hash.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Index least_yield = 16;  // One vertex in so many must go, to pay for a copy of the graph.

// Whether two adjacent vertices have the same other neighbours.
bool are_twins(std::span<const Index> a, std::span<const Index> b, Index u, Index v) {
  if (std::ranges::equal(a, b)) return true;
  for (std::size_t i = 0, j = 0;; ++i, ++j) {
    while (i < a.size() && (a[i] == u || a[i] == v)) ++i;
    while (j < b.size() && (b[j] == u || b[j] == v)) ++j;
    if (i == a.size() || j == b.size()) return i == a.size() && j == b.size();
    if (a[i] != b[j]) return false;
  }
}

template <class G>
Array<Index> leaders_of(const G& graph) {
  const Index n = graph.order();
  const Count grain = grain_of(graph) / 4 + 1;
  Array<std::uint32_t> hash(n);
  parallel_for(n, grain, [&](Index v) {
    std::uint32_t sum = twin_hash(v);
    for (const Index u : graph.row(v)) sum += u == v ? 0 : twin_hash(u);
    hash[v] = sum;
  });
  Array<Index> leader(n);
  parallel_for(n, grain, [&](Index v) {
    const auto row = graph.row(v);
    const auto found = std::find_if(row.begin(), row.end(), [&](Index u) {
      return u >= v || (hash[u] == hash[v] && are_twins(graph.row(u), row, u, v));
    });
    leader[v] = found == row.end() ? v : std::min(*found, v);
  });
  return leader;
}

template <class G>
std::optional<Merged> merge(const G& graph, std::span<const Index> leader, Index total_weight) {
  const Index n = graph.order();
  const Array<Index> leaders = indices_where(n, [&](Index v) { return leader[v] == v; });
  const Index count = length(leaders);
  if (n - count <= n / least_yield) return std::nullopt;
  const Array<Index> number = invert(leaders, n);
  Merged merged{{Array<Range>(count), {}, Array<Index>(count), {}, total_weight},
                {Array<Index>(n), filled(count + 1, 0)}};
  Array<Index>& start = merged.sets.start;
  const double share = static_cast<double>(count) / n;
  RowWriter writer(merged.graph, std::ssize(graph.index),
                   share * share * static_cast<double>(graph.index.size()));
  // A leader's twins are among its neighbours, so one pass over its row finds both.
  const Count grain = grain_of(graph) / 8 + 1;
  std::vector<std::vector<Index>> members(divide_up<Count>(count, grain));
  parallel_ranges(count, grain, [&](Count begin, Count end) {
    std::vector<Index> rows, &own = members[begin / grain];
    Index used = 0;
    for (auto c = static_cast<Index>(begin); c < end; ++c) {
      const Index v = leaders[c], first = length(own);
      const auto row = graph.row(v);
      if (rows.size() < used + row.size()) rows.resize(2 * (used + row.size()));
      own.push_back(v);
      for (const Index u : row) {
        rows[used] = number[u];
        used += Index{number[u] != none} & Index{u != v};
        if (leader[u] == v && u != v) own.push_back(u);
      }
      merged.graph.rows[c].end = used;
      start[c + 1] = length(own) - first;
      merged.graph.weight[c] = 0;
      for (const Index u : std::span(own).subspan(first)) merged.graph.weight[c] += weight_of(graph, u);
    }
    writer.write({static_cast<Index>(begin), static_cast<Index>(end)}, std::span(rows).first(used));
  });
  writer.finish();
  sum_prefixes(start);
  parallel_ranges(count, grain, [&](Count begin, Count /*end*/) {
    std::ranges::copy(members[begin / grain], merged.sets.members.begin() + start[begin]);
  });
  return merged;
}

}  // namespace

Array<Index> find_leaders(const Pattern& graph) { return leaders_of(graph); }
Array<Index> find_leaders(const Graph& graph) { return leaders_of(graph); }

std::optional<Merged> merge_twins(const Pattern& graph, std::span<const Index> leader) {
  return merge(graph, leader, graph.order());
}
std::optional<Merged> merge_twins(const Graph& graph, std::span<const Index> leader) {
  return merge(graph, leader, graph.total_weight);
}

}  // namespace arborlu::detail
