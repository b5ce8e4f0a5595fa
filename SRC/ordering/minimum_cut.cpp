#include "ordering/minimum_cut.h"

#include <algorithm>

namespace arborlu::detail {
namespace {

constexpr double relabels_between_searches = 0.25;  // For each node.
constexpr double most_shift = 0.4;                  // The lighter side may lose this much of its weight.
constexpr Index shortest_stretch = 60;              // In separator vertices. A shorter one is mostly ends.
constexpr Index most_stretches = 8;
constexpr double cost_allowance = 1.02;  // Refinement can restore some of the balance.

struct Band {
  std::vector<Index> vertices;
  std::span<Index> local;  // Each vertex's place in the band, or none.
};

Band band_around(const Graph& graph, SeparatorView separator, double layers, std::span<Index> scratch) {
  Band band{separator.members, scratch};
  for (Index k = 0; k < length(band.vertices); ++k) band.local[band.vertices[k]] = k;
  const auto [left, right, middle] = separator.weights;
  const double widest = layers * middle, least = (1 - most_shift) * std::min(left, right);
  std::array<double, outside + 1> room{std::min(widest, left - least), std::min(widest, right - least)};
  for (Index k = 0; k < length(band.vertices) && (room[left_side] > 0 || room[right_side] > 0); ++k) {
    for (const Index u : graph.row(band.vertices[k])) {
      if (band.local[u] != none || room[separator.side[u]] <= 0) continue;
      room[separator.side[u]] -= graph.weight[u];
      band.local[u] = length(band.vertices);
      band.vertices.push_back(u);
    }
  }
  return band;
}

// The band's vertices in the order of a search along it, which become their places.
std::vector<Index> renumber_lengthwise(const Graph& graph, const Band& band) {
  constexpr Index waiting = -2;
  for (const Index v : band.vertices) band.local[v] = waiting;
  std::vector<Index> sequence;
  sequence.reserve(band.vertices.size());
  const auto reach = [&](Index v) {
    if (band.local[v] != waiting) return;
    band.local[v] = length(sequence);
    sequence.push_back(v);
  };
  Index head = 0;
  for (const Index source : band.vertices)
    for (reach(source); head < length(sequence); ++head)
      for (const Index u : graph.row(sequence[head])) reach(u);
  return sequence;
}

// Goldberg and Tarjan's push and relabel, from the left side to the right. Each vertex of the band is two
// nodes: an entrance, with an arc to its exit whose capacity is the vertex's weight. Each edge is a pair of
// unlimited arcs from an exit to an entrance.
//
// Most of the flow goes straight across the band. So stretches of the band can be saturated side by side,
// before the edges between them are added. The cut does not depend on how the flow was found.
class Network {
 public:
  // `local` has the places of the band's vertices.
  Network(const Graph& graph, std::span<const Index> band, std::span<const Index> local, const Side* side,
          Index stretches)
      : far_(2 * length(band) + 1), vertices_(band.size()), excess_(far_ - 1, 0), distance_(far_ - 1) {
    Index room = 0;
    for (Index k = 0; k < length(vertices_); ++k) {
      vertices_[k] = {room, room, graph.weight[band[k]], 0};
      room += graph.degree(band[k]);
    }
    neighbour_.resize(room);
    twin_.resize(room);
    flow_.resize(room);
    std::vector<Stretch> parts(stretches);
    fork_join(stretches, true, [&](Index t) {
      Stretch& part = parts[t];
      part.vertices = part_of(length(band), t, stretches);
      for (Index k = part.vertices.begin; k < part.vertices.end; ++k) {
        std::array<bool, outside + 1> touches{};
        for (const Index u : graph.row(band[k])) {
          if (local[u] == none) touches[side[u]] = true;
          if (local[u] > k)
            local[u] < part.vertices.end ? add_edge(k, local[u]) : part.edges_out.push_back({k, local[u]});
        }
        if (touches[right_side]) part.sinks.push_back(exit_of(k));
        if (touches[left_side]) excess_[entrance_of(k)] = vertices_[k].spare;
      }
      saturate(part);
    });
    if (stretches == 1) return;
    Stretch whole{.vertices = {0, length(band)}};
    for (const Stretch& part : parts) {
      whole.sinks.insert(whole.sinks.end(), part.sinks.begin(), part.sinks.end());
      for (const auto& [a, b] : part.edges_out) add_edge(a, b);
    }
    saturate(whole);
  }

  // The right side is what can still reach a sink.
  Side side_of(Index k) const {
    if (distance_[entrance_of(k)] < far_) return right_side;
    return distance_[exit_of(k)] < far_ ? in_separator : left_side;
  }

 private:
  struct Vertex {
    Index begin, end;      // Of its edges.
    Index spare, through;  // Its weight is their sum.
  };

  struct Stretch {
    Range vertices{};
    std::vector<Index> sinks{}, active{};
    std::vector<std::pair<Index, Index>> edges_out{};  // To later stretches.
  };

  static Index entrance_of(Index k) { return 2 * k; }
  static Index exit_of(Index k) { return 2 * k + 1; }
  static bool is_exit(Index node) { return (node & 1) != 0; }

  void add_edge(Index a, Index b) {
    const Index forward = vertices_[a].end++, backward = vertices_[b].end++;
    neighbour_[forward] = b;
    neighbour_[backward] = a;
    twin_[forward] = backward;
    twin_[backward] = forward;
    flow_[forward] = flow_[backward] = 0;
  }

  void saturate(Stretch& part) {
    std::vector<Index>& active = part.active;
    const double most_relabels = relabels_between_searches * 2 * part.vertices.size();
    for (measure_distances(part); !active.empty(); measure_distances(part)) {
      Index relabels = 0;
      for (std::size_t k = 0; k < active.size() && relabels < most_relabels; ++k) {
        const Index node = active[k];
        while (excess_[node] > 0 && distance_[node] < far_) {
          const Index nearest =
              is_exit(node) ? push_from_exit(node / 2, active) : push_from_entrance(node / 2, active);
          if (excess_[node] == 0) break;
          distance_[node] = std::min(nearest + 1, far_);
          ++relabels;
        }
      }
    }
  }

  // Exact distances to the sinks; and the nodes with flow that can still get there, farthest first.
  void measure_distances(Stretch& part) {
    std::vector<Index>& active = part.active;
    const Index far = far_;
    std::fill_n(distance_.begin() + entrance_of(part.vertices.begin), 2 * part.vertices.size(), far);
    active.assign(part.sinks.begin(), part.sinks.end());
    active.resize(2 * part.vertices.size() + 1);
    for (const Index sink : part.sinks) distance_[sink] = 0;
    Index tail = length(part.sinks);
    for (Index head = 0; head < tail; ++head) {
      const Index k = active[head] / 2, next = distance_[active[head]] + 1;
      const auto reach = [&](Index node) {
        active[tail] = node;
        tail += distance_[node] == far ? 1 : 0;
        distance_[node] = std::min(distance_[node], next);
      };
      const Vertex vertex = vertices_[k];
      if (is_exit(active[head])) {
        if (vertex.spare > 0) reach(entrance_of(k));
        for (Index e = vertex.begin, sent = vertex.through - excess_[exit_of(k)]; sent > 0 && e < vertex.end;
             ++e) {
          if (flow_[e] > 0) reach(entrance_of(neighbour_[e]));
          sent -= flow_[e];
        }
      } else {
        if (vertex.through > 0) reach(exit_of(k));
        for (Index e = vertex.begin; e < vertex.end; ++e) reach(exit_of(neighbour_[e]));
      }
    }
    active.resize(tail);
    std::erase_if(active, [&](Index node) { return excess_[node] == 0 || distance_[node] == 0; });
    std::reverse(active.begin(), active.end());
  }

  // Returns how much went: nothing unless the arc leads nearer to the sinks. If it does not, it is noted in
  // `nearest`.
  Index push(Index from, Index to, Index capacity, Index& nearest, std::vector<Index>& active) {
    if (capacity == 0) return 0;
    if (distance_[to] >= distance_[from]) {
      nearest = std::min(nearest, distance_[to]);
      return 0;
    }
    const Index amount = std::min(excess_[from], capacity);
    if (amount > 0 && excess_[to] == 0 && distance_[to] > 0) active.push_back(to);
    excess_[from] -= amount;
    excess_[to] += amount;
    return amount;
  }

  // Both return the least distance that an arc with spare capacity leads to, if they cannot push everything.
  Index push_from_entrance(Index k, std::vector<Index>& active) {
    Vertex& vertex = vertices_[k];
    const Index node = entrance_of(k);
    Index nearest = far_;
    const Index amount = push(node, exit_of(k), vertex.spare, nearest, active);
    vertex.spare -= amount;
    vertex.through += amount;
    for (Index e = vertex.begin; e < vertex.end && excess_[node] > 0; ++e)
      flow_[twin_[e]] -= push(node, exit_of(neighbour_[e]), flow_[twin_[e]], nearest, active);
    return nearest;
  }

  Index push_from_exit(Index k, std::vector<Index>& active) {
    Vertex& vertex = vertices_[k];
    const Index node = exit_of(k);
    Index nearest = far_;
    for (Index e = vertex.begin; e < vertex.end; ++e) {
      flow_[e] += push(node, entrance_of(neighbour_[e]), excess_[node], nearest, active);
      if (excess_[node] == 0) return nearest;
    }
    const Index amount = push(node, entrance_of(k), vertex.through, nearest, active);
    vertex.spare += amount;
    vertex.through -= amount;
    return nearest;
  }

  Index far_;  // The distance of a node that cannot reach a sink.
  Array<Vertex> vertices_;
  Array<Index> neighbour_, twin_;  // For each edge, its other end, and its place in that vertex's edges.
  Array<Index> flow_;              // Out of the exit of the vertex that lists the edge.
  Array<Index> excess_, distance_;
};

}  // namespace

bool move_to_minimum_cut(const Graph& graph, SeparatorView separator, double layers, std::span<Index> scratch,
                         Index threads) {
  const Band band = band_around(graph, separator, layers, scratch);
  const Index stretches =
      std::clamp(length(separator.members) / shortest_stretch, 1, std::clamp(threads, 1, most_stretches));
  const Network network(graph, stretches > 1 ? renumber_lengthwise(graph, band) : band.vertices, scratch,
                        separator.side, stretches);
  SideWeights weights = separator.weights;
  std::vector<Side> sides;
  sides.reserve(band.vertices.size());
  for (const Index v : band.vertices) {
    sides.push_back(network.side_of(std::exchange(scratch[v], none)));
    weights[separator.side[v]] -= graph.weight[v];
    weights[sides.back()] += graph.weight[v];
  }
  if (weights[in_separator] == separator.weights[in_separator] ||
      !(separator_cost(weights) < cost_allowance * separator.cost()))
    return false;
  separator.weights = weights;
  separator.members.clear();
  for (Index k = 0; k < length(band.vertices); ++k)
    if ((separator.side[band.vertices[k]] = sides[k]) == in_separator)
      separator.members.push_back(band.vertices[k]);
  return true;
}

}  // namespace arborlu::detail
