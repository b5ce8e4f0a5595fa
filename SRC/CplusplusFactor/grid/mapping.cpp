#include "CplusplusFactor/grid/mapping.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "CplusplusFactor/grid/tiles.h"

namespace arborlu::detail {
namespace {

// Costs, in the flops that a core does in the same time.
constexpr double word_cost = 80;         // This is paid for each entry that is sent.
constexpr double message_cost = 2e5;     // This is paid for each rank and for each step of a shared front.
constexpr double shared_slowdown = 1.1;  // Tiles are never spread quite evenly.

constexpr double balanced = 1.005;  // A heaviest load within this factor of the mean is good enough.
// How many more fronts to try sharing after the estimated time has stopped falling.
constexpr Index patience = 32;

class TreeMapper {
 public:
  TreeMapper(const Tree& tree, const MappingRequest& request, Mapping& mapping)
      : tree_(tree),
        request_(request),
        mapping_(mapping),
        layer_(request.shape.rows * request.shape.columns),
        work_(tree.fronts(), 0.0),
        last_child_(tree.fronts(), none),
        sibling_(tree.fronts(), none) {}

  void run() {
    Forest roots;
    for (Index f = 0; f < tree_.fronts(); ++f) {
      work_[f] += own_work(f);
      if (const Index p = tree_.parent[f]; p != none) {
        work_[p] += work_[f];
        sibling_[f] = std::exchange(last_child_[p], f);
      } else {
        roots.push_back(f);
      }
    }
    std::sort(roots.begin(), roots.end(), [&](Index a, Index b) { return lighter(a, b); });
    assign(std::move(roots), 0, layer_ * request_.shape.layers);
  }

 private:
  using Forest = std::vector<Index>;  // Roots, lightest first.

  bool lighter(Index a, Index b) const { return std::pair(work_[a], a) < std::pair(work_[b], b); }

  double own_work(Index f) const {
    return front_work(tree_.pivots(f), tree_.updates(f)) / (request_.symmetric ? 2 : 1);
  }

  double shared_time(Index f, Group group) const {
    const double size = tree_.size(f), pivots = tree_.pivots(f);
    const double tiles = size / (request_.tile > 0 ? request_.tile : cpu_tiles.begin);
    const double busy = std::clamp<double>(tiles * tiles, 1, group.size());
    if (request_.tile > 0) return own_work(f) / busy;
    const double words = size * pivots * (1.0 / group.rows + 1.0 / group.columns) + size * size / busy;
    return shared_slowdown * own_work(f) / busy + word_cost * words / (request_.symmetric ? 2 : 1) +
           message_cost * (group.size() + pivots / cpu_tiles.begin);
  }

  // Replaces the heaviest tree by its root's children, and returns that root.
  Index open(Forest& forest) const {
    const Index root = forest.back();
    forest.pop_back();
    const auto order = [&](Index a, Index b) { return lighter(a, b); };
    const Index kept = length(forest);
    for (Index child = last_child_[root]; child != none; child = sibling_[child]) forest.push_back(child);
    std::sort(forest.begin() + kept, forest.end(), order);
    std::inplace_merge(forest.begin(), forest.begin() + kept, forest.end(), order);
    return root;
  }

  // Gives each tree, heaviest first, to the part that has the least work per rank. Returns the largest work
  // per rank.
  template <class Give>
  double distribute(const Forest& forest, const std::vector<int>& parts, Give give) const {
    using Load = std::pair<double, int>;
    std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
    for (int part = 0; part < length(parts); ++part) loads.emplace(0, part);
    double most = 0;
    for (auto root = forest.rbegin(); root != forest.rend(); ++root) {
      auto [load, part] = loads.top();
      loads.pop();
      load += work_[*root] / parts[part];
      most = std::max(most, load);
      loads.emplace(load, part);
      give(*root, part);
    }
    return most;
  }

  // How many of the heaviest fronts the whole group should share, so that the estimated time for those and
  // for the remaining trees is least.
  Index count_shared(Forest forest, Group group, const std::vector<int>& parts) const {
    double total = 0, shared = 0, best_time = INFINITY;
    for (const Index root : forest) total += work_[root];
    Index best = 0;
    for (Index opened = 0, next_trial = 0; opened <= 3 * best + patience; ++opened) {
      if (opened == next_trial || forest.empty()) {
        const double most = distribute(forest, parts, [](Index, int) {});
        if (shared + most < best_time) std::tie(best_time, best) = std::pair(shared + most, opened);
        if (forest.empty() || most <= balanced * total / group.size()) break;
        next_trial += 1 + opened / patience;
      }
      const Index f = open(forest);
      shared += shared_time(f, group);
      total -= own_work(f);
    }
    return best;
  }

  Group shape_group(int first, int count) const {
    if (count == layer_) return {first, request_.shape.rows, request_.shape.columns};
    auto rows = static_cast<int>(std::sqrt(count));
    while (count % rows != 0) --rows;
    return {first, rows, count / rows};
  }

  void assign(Forest forest, int first, int count) {
    if (count == 1 || forest.empty()) {
      for (const Index root : forest) mapping_.owner[root] = first;
      return;
    }
    const int half = count / layer_ / 2 * layer_;
    const std::vector<int> parts = half > 0 ? std::vector{count - half, half} : std::vector<int>(count, 1);
    const Group group = shape_group(first, count);
    for (Index left = count_shared(forest, group, parts); left > 0; --left) {
      Mapping::Shared front{open(forest), group, {}};
      for (Index child = last_child_[front.id]; child != none; child = sibling_[child])
        front.children.push_back(child);
      mapping_.shared.push_back(std::move(front));
    }
    std::vector<Forest> forests(parts.size());
    distribute(forest, parts, [&](Index root, int part) { forests[part].push_back(root); });
    for (int part = 0; part < length(parts); first += parts[part++])
      assign({forests[part].rbegin(), forests[part].rend()}, first, parts[part]);
  }

  const Tree& tree_;
  const MappingRequest& request_;
  Mapping& mapping_;
  int layer_;
  Array<double> work_;  // The work of each subtree.
  Array<Index> last_child_, sibling_;
};

}  // namespace

Mapping map_tree(const Tree& tree, const MappingRequest& request) {
  constexpr Index as_parent = std::numeric_limits<Index>::max();
  Mapping mapping{Array<Index>(tree.fronts(), as_parent), {}};
  TreeMapper(tree, request, mapping).run();
  std::ranges::sort(mapping.shared, {},
                    [](const Mapping::Shared& front) { return std::pair(front.group.size(), front.id); });
  for (Index k = 0; k < length(mapping.shared); ++k) mapping.owner[mapping.shared[k].id] = ~k;
  for (Index f = tree.fronts() - 1; f >= 0; --f)
    if (mapping.owner[f] == as_parent) mapping.owner[f] = mapping.owner[tree.parent[f]];
  return mapping;
}

}  // namespace arborlu::detail
