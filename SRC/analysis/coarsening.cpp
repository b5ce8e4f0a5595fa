#include "analysis/coarsening.h"

#include <algorithm>
#include <array>

namespace arborlu::detail {
namespace {

constexpr Index fewest_clusters = 20;  // No cluster outweighs this part of the graph, or balance suffers.
constexpr Index window = 256;          // Shuffling no further varies the clusters and keeps access local.

struct Clusters {
  Array<Index> of;              // For each vertex.
  Array<Index> members, first;  // Cluster c is members[first[c]] .. members[first[c + 1] - 1].
};

// Pairs give the best separators. On a large graph of low degree, fours are as good and halve the levels.
Index cluster_size(const Graph& graph) {
  constexpr Index large = 2000, low_degree = 10;
  return graph.order() > large && length(graph.index) / graph.order() < low_degree ? 4 : 2;
}

// The free neighbour, no heavier than `room`, with the strongest edge for its weight; or none.
template <bool weighted>
Index best_partner(const Graph& graph, std::span<const Index> cluster_of, Index v, Index room) {
  Index best = none;
  float best_rating = 0;
  for (Index e = graph.rows[v].begin; e < graph.rows[v].end; ++e) {
    const Index u = graph.index[e];
    auto rating = static_cast<float>((cluster_of[u] == none) & (graph.weight[u] <= room));
    if constexpr (weighted) {
      const auto strength = static_cast<float>(graph.edge_weight[e]);
      rating *= strength * strength / static_cast<float>(graph.weight[u]);
    }
    best = rating > best_rating ? u : best;
    best_rating = std::max(rating, best_rating);
  }
  return best;
}

template <bool weighted>
Clusters find_clusters(const Graph& graph, RandomStream& random) {
  const Index n = graph.order(), size = cluster_size(graph);
  Clusters clusters{Array<Index>(n, none), Array<Index>(n), {}};
  clusters.first.reserve(n + 1);
  Index placed = 0;
  const auto gather_around = [&](Index v) {
    clusters.first.push_back(placed);
    Index room = graph.total_weight / fewest_clusters;
    for (Index u = v; u != none; u = best_partner<weighted>(graph, clusters.of, v, room)) {
      clusters.of[u] = length(clusters.first) - 1;
      clusters.members[placed++] = u;
      room -= graph.weight[u];
      if (placed - clusters.first.back() == size) break;
    }
  };
  std::array<Index, window> shuffled{};
  for (Index begin = 0; begin < n; begin += window) {
    const Index count = std::min(window, n - begin);
    for (Index k = 0; k < count; ++k) shuffled[k] = begin + k;
    random.shuffle(std::span(shuffled).first(count));
    for (Index k = 0; k < count; ++k)
      if (clusters.of[shuffled[k]] == none) gather_around(shuffled[k]);
  }
  clusters.first.push_back(n);
  return clusters;
}

// Fills the rows of a range of clusters from `end` on. The loop has no branches, for none could be
// predicted: each row starts with a slot that swallows the edges inside the cluster.
template <bool weighted>
void contract(const Graph& fine, const Clusters& clusters, Range range, Index end, Graph& coarse) {
  Array<Index> slot_of(coarse.order(), none);
  Index* const index = coarse.index.data();
  Index* const edge_weight = coarse.edge_weight.data();
  for (Index c = range.begin; c < range.end; ++c) {
    const Index begin = end++;
    slot_of[c] = begin;
    edge_weight[begin] = 0;
    Index weight = 0;
    for (Index k = clusters.first[c]; k < clusters.first[c + 1]; ++k) {
      const Index v = clusters.members[k];
      weight += fine.weight[v];
      for (Index e = fine.rows[v].begin, stop = fine.rows[v].end; e < stop; ++e) {
        const Index target = clusters.of[fine.index[e]];
        const Index known = slot_of[target];
        const Index fresh = known < begin ? 1 : 0;
        const Index slot = known + ((end - known) & -fresh);
        slot_of[target] = slot;
        index[slot] = target;
        edge_weight[slot] = (edge_weight[slot] & (fresh - 1)) + (weighted ? fine.edge_weight[e] : 1);
        end += fresh;
      }
    }
    coarse.rows[c] = {begin + 1, end};
    coarse.weight[c] = weight;
  }
}

template <bool weighted>
Coarsening coarsen_with(const Graph& fine, RandomStream& random) {
  Clusters clusters = find_clusters<weighted>(fine, random);
  const Index n = length(clusters.first) - 1;
  Array<Index> room(n + 1);
  Count total = 0;
  for (Index c = 0; c < n; ++c) {
    room[c] = static_cast<Index>(total++);
    for (Index k = clusters.first[c]; k < clusters.first[c + 1]; ++k)
      total += fine.degree(clusters.members[k]);
  }
  narrow(total, "the number of entries of A + A^T");
  Graph coarse{Array<Range>(n), Array<Index>(total), Array<Index>(n), Array<Index>(total), fine.total_weight};
  fork_ranges(n, [&](Range range) { contract<weighted>(fine, clusters, range, room[range.begin], coarse); });
  return {std::move(coarse), std::move(clusters.of)};
}

}  // namespace

Coarsening coarsen(const Graph& fine, RandomStream& random) {
  return fine.edge_weight.empty() ? coarsen_with<false>(fine, random) : coarsen_with<true>(fine, random);
}

}  // namespace arborlu::detail
