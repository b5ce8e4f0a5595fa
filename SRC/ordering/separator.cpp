#include "ordering/separator.h"

#include <algorithm>
#include <limits>

namespace arborlu::detail {

namespace {

constexpr float buckets_for_each_vertex = 4;  // Gains are told apart to this part of a mean vertex's weight.
constexpr double hopeless = 1.5;              // A pass whose cost has risen by this factor does not recover.
constexpr Index most_passes = 6;
// Refinement ends when two passes in a row have failed to lower the cost to this share of what it was.
constexpr double progress = 0.995;

// The number of moves without a gain after which a pass gives up. A cut through a surface straightens only by
// sweeping an area, which takes several times its length; a large cut through a volume gains in patches.
Index patience_for(Index members) {
  constexpr double surface = 4, volume = 0.15, patch = 600;
  return static_cast<Index>(std::min(surface * members + 10, volume * members + patch));
}

}  // namespace

// The coefficients are fitted to the flops on meshes: a split of 1 to 2 must be a tenth smaller than an even
// one, and a split of 1 to 9 less than a third of it.
double separator_cost(const SideWeights& weights) {
  constexpr double linear = 0.9, quadratic = 0.3, tie_break = 1e-3;
  const double left = weights[left_side], right = weights[right_side], middle = weights[in_separator];
  if (left == 0 || right == 0) return std::numeric_limits<double>::infinity();
  const double imbalance = (left - right) * (left - right) / (4 * left * right);
  const double size = middle * (left + right + middle) / (left + right) + tie_break;
  return size * (1 + imbalance * (linear + imbalance * quadratic));
}

bool is_useful(const SideWeights& weights) {
  constexpr Index worst_split = 32;
  const auto [left, right, middle] = weights;
  return std::min(left, right) > (left + right + middle) / worst_split;
}

// The moves of one pass. Gains only rise in it, so a vertex is queued again at each rise, and its older
// entries are skipped. No loop over a row has a branch that depends on the sides, for none could be
// predicted.
class Refiner::Pass {
 public:
  Pass(Refiner& refiner, SeparatorView separator, Side to)
      : refiner_(refiner),
        graph_(refiner.graph_),
        side_(separator.side),
        gain_(refiner.gain_),
        weights_(separator.weights),
        to_(to),
        from_(opposite(to)),
        gain_scale_(buckets_for_each_vertex / refiner.mean_weight_) {
    head_.fill(none);
    refiner.changes_.clear();
    Queued* const queue = with_room(refiner.queue_, length(separator.members));
    const std::span<const Index> members = separator.members;
    const Index tasks =
        length(members) < task_vertices ? 1 : tasks_for(4 * Count{sum_of_degrees(graph_, members)});
    fork_ranges(length(members), tasks, [&](Range range) {
      for (const Index v : members.subspan(range.begin, range.size())) {
        Index gain = graph_.weight[v];
        for (const Index u : graph_.row(v)) gain -= graph_.weight[u] & -static_cast<Index>(side_[u] == from_);
        gain_[v] = gain;
      }
    });
    for (const Index v : members) push(queue, v, gain_[v]);
  }

  const SideWeights& weights() const { return weights_; }

  // The vertex with the highest gain, or none.
  Index pop() {
    for (; top_ >= 0; --top_) {
      while (head_[top_] != none) {
        const Queued entry = refiner_.queue_[head_[top_]];
        head_[top_] = entry.next;
        if (side_[entry.vertex] == in_separator) return entry.vertex;
      }
    }
    return none;
  }

  void move(Index v) {
    change(v, to_);
    if (gain_[v] == graph_.weight[v]) return;
    Index* const pulled = with_room(refiner_.pulled_, graph_.degree(v));
    Index count = 0;
    for (const Index u : graph_.row(v)) {
      pulled[count] = u;
      count += side_[u] == from_ ? 1 : 0;
    }
    for (const Index u : std::span(pulled, count)) pull(u);
  }

 private:
  static constexpr Index buckets = 128;

  template <class Item>
  static Item* with_room(Array<Item>& items, Index count) {
    if (length(items) < count) items.resize(2 * static_cast<std::size_t>(count));
    return items.data();
  }

  void change(Index v, Side side) {
    weights_[side_[v]] -= graph_.weight[v];
    weights_[side_[v] = side] += graph_.weight[v];
    refiner_.changes_.push_back(v);
  }

  void push(Queued* queue, Index v, Index gain) {
    // Most gains are negative, so three quarters of the buckets lie below 0.
    const auto scaled = static_cast<float>(gain) * gain_scale_ + 0.75F * buckets;
    const auto bucket = static_cast<Index>(std::clamp(scaled, 0.0F, buckets - 1.0F));
    queue[queued_] = {v, head_[bucket]};
    head_[bucket] = queued_++;
    top_ = std::max(top_, bucket);
  }

  void pull(Index u) {
    change(u, in_separator);
    const Index* const weight = graph_.weight.data();
    Index* const touched = with_room(refiner_.touched_, graph_.degree(u));
    Index count = 0, gain = weight[u];
    for (const Index x : graph_.row(u)) {
      gain -= weight[x] & -static_cast<Index>(side_[x] == from_);
      touched[count] = x;
      count += side_[x] == in_separator ? 1 : 0;
    }
    Queued* const queue = with_room(refiner_.queue_, queued_ + count + 1);
    for (const Index x : std::span(touched, count)) push(queue, x, gain_[x] += weight[u]);
    push(queue, u, gain_[u] = gain);
  }

  Refiner& refiner_;
  const Graph& graph_;
  Side* side_;
  Index* gain_;
  SideWeights weights_;
  Side to_, from_;
  float gain_scale_;
  Index top_ = 0, queued_ = 0;
  std::array<Index, buckets> head_;
};

Refiner::Refiner(const Graph& graph)
    : graph_(graph),
      own_scratch_(graph.order()),
      gain_(own_scratch_.data()),
      mean_weight_(static_cast<float>(graph.total_weight) / static_cast<float>(graph.order())) {}

Refiner::Refiner(const Graph& graph, std::span<Index> scratch, float mean_weight)
    : graph_(graph), gain_(scratch.data()), mean_weight_(mean_weight) {}

void Refiner::pass(SeparatorView separator, Side to, Index patience, RandomStream& random) {
  random.shuffle(separator.members);
  Pass moves(*this, separator, to);
  double best_cost = separator.cost();
  std::size_t best_changes = 0;
  for (Index idle = 0; idle < patience; ++idle) {
    const Index v = moves.pop();
    if (v == none) break;
    moves.move(v);
    const SideWeights weights = moves.weights();
    const double cost = separator_cost(weights);
    if (cost < best_cost) {
      separator.weights = weights;
      best_cost = cost;
      best_changes = changes_.size();
      idle = 0;
    } else if (cost > hopeless * best_cost && weights[to] > weights[opposite(to)]) {
      break;
    }
  }

  // The changes list the vertices that left the separator or entered it, in order.
  for (; changes_.size() > best_changes; changes_.pop_back()) {
    Side& side = separator.side[changes_.back()];
    side = side == to ? in_separator : opposite(to);
  }
  if (changes_.empty()) return;
  separator.members.insert(separator.members.end(), changes_.begin(), changes_.end());
  std::erase_if(separator.members, [&](Index v) { return separator.side[v] != in_separator; });
}

void Refiner::refine(SeparatorView separator, RandomStream& random) {
  Side to = separator.weights[left_side] < separator.weights[right_side] ? left_side : right_side;
  for (Index passes = 0, failures = 0; passes < most_passes && failures < 2; ++passes, to = opposite(to)) {
    const double before = separator.cost();
    pass(separator, to, patience_for(length(separator.members)), random);
    failures = separator.cost() < progress * before ? 0 : failures + 1;
  }
}

Separator Refiner::grow(RandomStream& random) {
  const Index seed = random.below(graph_.order());
  Separator separator{Array<Side>(graph_.order(), right_side),
                      {seed},
                      {0, graph_.total_weight - graph_.weight[seed], graph_.weight[seed]}};
  separator.side[seed] = in_separator;
  pass(separator.view(), left_side, graph_.order(), random);
  refine(separator.view(), random);
  return separator;
}

}  // namespace arborlu::detail
