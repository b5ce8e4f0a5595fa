#include "analysis/reduced_tree.h"

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Count column_grain = 1024;  // Each column reads and writes several scattered places.

Index weight_of(const Stage& stage, Index v) { return stage.weight.empty() ? 1 : stage.weight[v]; }

EliminationTree sized_tree(Index columns, Index vertices) {
  return {Array<Index>(columns), Array<Index>(vertices), Array<Index>(columns), Array<Index>(columns),
          Array<Index>(columns)};
}

// Each vertex that the stage left becomes a chain of its members. The rounds' vertices get no positions yet.
EliminationTree expand_sets(const EliminationTree& sets, const Stage& stage) {
  const Index count = length(sets.order);
  const Array<Count> start = offsets_of(count, [&](Index p) { return length(stage.left.of(sets.order[p])); });
  EliminationTree tree = sized_tree(length(stage.left.members), stage.count);
  parallel_for(count, column_grain, [&](Index p) {
    const auto members = stage.left.of(sets.order[p]);
    const auto first = static_cast<Index>(start[p]), lowest = static_cast<Index>(start[p + 1 - sets.size[p]]);
    Index below = sets.below[p],
          parent = sets.parent[p] == none ? none : static_cast<Index>(start[sets.parent[p]]);
    for (Index j = first + length(members) - 1; j >= first; parent = j--) {
      tree.position[tree.order[j] = members[j - first]] = j;
      tree.parent[j] = parent;
      tree.size[j] = j + 1 - lowest;
      tree.below[j] = std::exchange(below, below + weight_of(stage, tree.order[j]));
    }
  });
  return tree;
}

// Adds the vertices of a stage's rounds to the tree of the others. Each hangs from its first neighbour to be
// eliminated, and the subtrees that hang from a column come just before it.
//
// Nodes are numbered round by round, and the upper tree's columns follow, so a parent is after its children.
class Grafting {
 public:
  Grafting(EliminationTree upper, const Stage& stage)
      : upper_(std::move(upper)),
        stage_(stage),
        added_(stage.count - length(upper_.order)),
        parent_(added_),
        place_(stage.count),
        size_(filled(stage.count, none)) {
    for (const Round& round : stage.rounds) first_.push_back(first_.back() + length(round));
  }

  EliminationTree run() && {
    find_parents();
    measure_subtrees();
    EliminationTree tree = sized_tree(stage_.count, 0);
    tree.position = std::move(upper_.position);
    place_upper_nodes(tree);
    for (Index r = length(stage_.rounds) - 1; r >= 0; --r)
      for_round(r, [&](Index k, const Elimination& step) {
        const Index parent = parent_[k] == none ? none : place_[parent_[k]];
        const Index j = place_[k] = parent == none ? place_[k] : parent - place_[k];
        tree.position[tree.order[j] = step.vertex] = j;
        tree.parent[j] = parent;
        tree.size[j] = size_[k];
        tree.below[j] = 0;
        for (const Index u : step.neighbours) tree.below[j] += u == none ? 0 : weight_of(stage_, u);
      });
    return tree;
  }

 private:
  template <class Visit>
  void for_round(Index r, Visit visit) const {
    parallel_for(length(stage_.rounds[r]), column_grain,
                 [&](Index k) { visit(first_[r] + k, stage_.rounds[r][k]); });
  }

  // For now, a node's size is the head of a list of its children, in any order, and their places link them.
  void find_parents() {
    Array<Index>& node = upper_.position;
    parallel_for(length(upper_.order), light_grain, [&](Index j) { node[upper_.order[j]] = added_ + j; });
    for (Index r = length(stage_.rounds) - 1; r >= 0; --r)
      for_round(r, [&](Index k, const Elimination& step) {
        node[step.vertex] = k;
        auto least = static_cast<std::uint32_t>(none);
        for (const Index u : step.neighbours)
          if (u != none) least = std::min<std::uint32_t>(least, node[u]);
        parent_[k] = static_cast<Index>(least);
        if (parent_[k] != none)
          place_[k] = std::atomic_ref(size_[parent_[k]]).exchange(k, std::memory_order_relaxed);
      });
  }

  // Counts each node with all that hangs from it. A node's place becomes how far it is before its parent.
  void measure_subtrees() {
    const auto measure = [&](Index first, Index count) {
      parallel_ranges(count, column_grain, [&](Count begin, Count end) {
        std::vector<Index> children;
        for (Count k = first + begin; k < first + end; ++k) {
          children.clear();
          for (Index child = std::exchange(size_[k], 1); child != none; child = place_[child])
            children.push_back(child);
          std::sort(children.begin(), children.end());
          for (const Index child : children) place_[child] = std::exchange(size_[k], size_[k] + size_[child]);
        }
      });
    };
    for (Index r = 0; r < length(stage_.rounds); ++r) measure(first_[r], length(stage_.rounds[r]));
    measure(added_, length(upper_.order));
  }

  // The trees that the rounds have eliminated altogether follow the upper one.
  void place_upper_nodes(EliminationTree& tree) {
    const Index columns = length(upper_.order);
    const Array<Index> roots = indices_where(added_, [&](Index k) { return parent_[k] == none; });
    const auto node = [&](Index j) { return j < columns ? added_ + j : roots[j - columns]; };
    const Array<Count> start = offsets_of(columns + length(roots), [&](Index j) { return size_[node(j)]; });
    const auto place_of = [&](Index j) { return j == none ? none : static_cast<Index>(start[j + 1] - 1); };
    parallel_for(columns + length(roots), column_grain, [&](Index p) {
      const Index j = place_[node(p)] = place_of(p);
      if (p >= columns) return;
      tree.position[tree.order[j] = upper_.order[p]] = j;
      tree.parent[j] = place_of(upper_.parent[p]);
      tree.size[j] = static_cast<Index>(start[p + 1] - start[p + 1 - upper_.size[p]]);
      tree.below[j] = upper_.below[p];
    });
  }

  EliminationTree upper_;
  const Stage& stage_;
  Index added_;
  std::vector<Index> first_{0};  // Each round's first node.
  Array<Index> parent_, place_, size_;
};

EliminationTree through_stages(const Reduction& reduction, std::span<const Index> order_of_rest) {
  EliminationTree tree = elimination_tree(reduction.rest, order_of_rest);
  for (auto stage = reduction.stages.rbegin(); stage != reduction.stages.rend(); ++stage) {
    tree = expand_sets(tree, *stage);
    if (!stage->rounds.empty()) tree = Grafting(std::move(tree), *stage).run();
  }
  return tree;
}

}  // namespace

// The stages that did not see the dense rows give only an order.
EliminationTree elimination_tree(const Reduction& reduction, Array<Index> order) {
  if (reduction.of_others) {
    if (!reduction.of_others->stages.empty()) order = through_stages(*reduction.of_others, order).order;
    parallel_for(length(order), light_grain, [&](Index k) { order[k] = reduction.others[order[k]]; });
    order.insert(order.end(), reduction.dense.begin(), reduction.dense.end());
  }
  return through_stages(reduction, order);
}

}  // namespace arborlu::detail
