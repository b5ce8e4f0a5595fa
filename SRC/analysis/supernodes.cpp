#include "analysis/supernodes.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <vector>

#include "analysis/front_rows.h"
#include "sparse/forest.h"
#include "sparse/grouping.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

// A level of the tree disappears only if all its fronts are merged, so each is credited with a share of its
// cost.
class LevelShares {
 public:
  LevelShares(const ForestPasses& passes, Index n) : height_(filled(n, 0)) {
    passes.upward(
        [&](Index j, Index parent) { height_[parent] = std::max(height_[parent], height_[j] + 1); });
    width_.resize(1 + largest_of(n, 0, [&](Index j) { return height_[j]; }));
    // The lowest levels hold most of the columns, so each thread first counts those by itself.
    parallel_ranges(n, light_grain, [&](Count begin, Count end) {
      const auto add = [&](Index height, Index count) {
        std::atomic_ref(width_[height]).fetch_add(count, std::memory_order_relaxed);
      };
      std::array<Index, 256> low{};
      for (Count j = begin; j < end; ++j)
        height_[j] < length(low) ? void(++low[height_[j]]) : add(height_[j], 1);
      for (Index height = 0; height < length(low); ++height)
        if (low[height] > 0) add(height, low[height]);
    });
  }

  double of(Index child, Index parent) const {
    return height_[child] + 1 == height_[parent] ? 1.0 / width_[height_[child]] : 0;
  }

 private:
  Array<Index> height_;
  std::vector<Index> width_;
};

// The seconds that merging two fronts is taken to save. This is capped at the cost of an average column's
// entries, or else very sparse factors would consist mostly of explicit zeros.
double affordable_front_cost(const EliminationTree& tree, const CostModel& costs) {
  constexpr double least_zeros = 14;
  const Index n = length(tree.parent);
  const double entries =
      2.0 * static_cast<double>(sum_over(n, light_grain, [&](Index j) { return tree.below[j]; }));
  return std::min(costs.front, costs.factor_entry * std::max(entries / (n + 1), least_zeros));
}

// For each column that is the last of a front, the front's pivots; 0 for every other.
//
// A child joins its parent if all the zeros that it would then hold cost less than passing its update.
// Counting the zeros of earlier merges too is what cuts a long chain into pieces of the best length.
Array<Index> amalgamate(const EliminationTree& tree, const ForestPasses& passes, const CostModel& costs) {
  const Array<Index>& size = tree.size;
  const LevelShares shares(passes, length(size));
  const double front = affordable_front_cost(tree, costs);
  Array<Index> pivots(size.size());
  Array<float> waste(size.size());  // The seconds spent on a front's zeros.
  const auto try_merge = [&](Index child, Index j) {
    const double width = pivots[child], rows = tree.below[child];
    const double new_rows = pivots[j] + tree.below[j] - rows;
    const double wasted =
        waste[child] +
        2 * width * new_rows * (costs.factor_entry + costs.flop * (2 * rows + new_rows + width));
    double saved = front + costs.update_entry * rows * rows;
    if (pivots[child] + pivots[j] <= pivots_in_one_step) saved += costs.level * shares.of(child, j);
    if (new_rows > 0 && wasted >= saved) return;
    pivots[j] += std::exchange(pivots[child], 0);
    waste[j] += static_cast<float>(wasted);
  };
  bottom_up(subtree_domains(size), [&] {
    return [&, children = std::vector<Index>()](Index j) mutable {
      pivots[j] = 1;
      waste[j] = 0;
      children.clear();
      for_each_child(size, j, [&](Index child) { children.push_back(child); });
      // Each merge widens the front, so the children that fit best go first. Of equals, one with far more
      // pivots than rows below them could afford no zeros after another's merge.
      const auto priority = [&](Index c) {
        return std::tuple(tree.below[c], pivots[c] / 8 > tree.below[c], c);
      };
      std::sort(children.begin(), children.end(),
                [&](Index a, Index b) { return priority(a) > priority(b); });
      for (const Index child : children) try_merge(child, j);
    };
  });
  return pivots;
}

// Fronts follow the order of their last columns, which is a postorder. Brings columns.position up to date,
// and overwrites the columns' sizes and counts, which serve as scratch space.
Tree lay_out_fronts(EliminationTree& columns, const ForestPasses& passes, std::span<const Index> pivots) {
  const Array<Index> last = indices_where(length(pivots), [&](Index j) { return pivots[j] != 0; });
  const Index n = length(pivots), fronts = length(last);
  Array<Index>& front_of = columns.size;
  Tree tree;
  tree.parent.resize(fronts);
  tree.first.resize(fronts + 1);
  tree.start.resize(fronts + 1);
  parallel_for(fronts, light_grain, [&](Index f) {
    front_of[last[f]] = f;
    tree.first[f + 1] = pivots[last[f]];
    tree.start[f + 1] = columns.below[last[f]];
  });
  sum_prefixes(tree.first);
  sum_prefixes(tree.start);

  // A column comes after its merged children, and each of those after its own: so first count them.
  Array<Index>& place = columns.below;
  Array<Index> width = filled(n, 1), next_child(n);
  passes.upward([&](Index j, Index parent) { width[parent] += pivots[j] == 0 ? width[j] : 0; });
  passes.downward([&](Index j, Index parent) {
    if (pivots[j] == 0) {
      front_of[j] = front_of[parent];
      place[j] = next_child[parent];
      next_child[parent] -= width[j];
    } else {
      tree.parent[front_of[j]] = parent == none ? none : front_of[parent];
      place[j] = tree.first[front_of[j] + 1] - 1;
    }
    next_child[j] = place[j] - 1;
  });
  tree.row_order.resize(n);
  parallel_for(n, light_grain, [&](Index j) {
    tree.row_order[place[j]] = columns.order[j];
    columns.position[columns.order[j]] = place[j];
  });
  return tree;
}

}  // namespace

Tree form_fronts(EliminationTree& columns, const CostModel& costs) {
  const ForestPasses passes(columns.parent, subtree_domains(columns.size));
  return lay_out_fronts(columns, passes, amalgamate(columns, passes, costs));
}

void halve_roots(Tree& tree) {
  constexpr Index least_pivots = 3072;  // Each half still fills a GPU.
  const auto is_cut = [&](Index f) {
    return tree.parent[f] == none && tree.updates(f) == 0 && tree.pivots(f) >= least_pivots;
  };
  if (first_where(tree.fronts(), light_grain, is_cut) == none) return;
  // A root is the last front of its tree, so all the fronts of one tree move by the same number of places.
  Tree next;
  Array<Index> source;  // The front whose rows each has, or none for the first half of a root.
  for (Index f = 0; f < tree.fronts(); ++f) {
    const auto add = [&](Index from, Index parent, Index end, Index updates) {
      source.push_back(from);
      next.parent.push_back(parent);
      next.first.push_back(end);
      next.start.push_back(next.start.back() + updates);
    };
    if (const Index middle = tree.first[f] + tree.pivots(f) / 2; is_cut(f))
      add(none, next.fronts() + 1, middle, tree.first[f + 1] - middle);
    add(f, tree.parent[f] == none ? none : tree.parent[f] + next.fronts() - f, tree.first[f + 1],
        tree.updates(f));
  }
  next.row_list.resize(has_row_list(tree) ? next.start.back() : 0);
  parallel_for(has_row_list(tree) ? next.fronts() : 0, row_grain / 4, [&](Index f) {
    const auto rows = next.row_list.begin() + next.start[f];
    if (source[f] == none)
      std::iota(rows, rows + next.updates(f), next.first[f + 1]);
    else
      std::ranges::copy(tree.rows(source[f]), rows);
  });
  next.row_order = std::move(tree.row_order);
  next.column_order = std::move(tree.column_order);
  tree = std::move(next);
}

}  // namespace arborlu::detail
