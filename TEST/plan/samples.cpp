#include "plan/samples.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <set>

#include "base/parallel.h"
#include "support/generators.h"

namespace arborlu::detail {
namespace {

using test::Random;

constexpr Index border = 5;   // Positions that are not eliminated, as in a Schur complement.
constexpr Index outside = 3;  // Rows and columns of A that are not in the tree, as singletons are not.

// Each front adopts some of the latest subtrees, which keeps the fronts in postorder.
Array<Index> random_parents(Random& random, Index fronts) {
  const int shape = random.below(4);
  Array<Index> parent(fronts, none), roots;
  for (Index f = 0; f < fronts; ++f) {
    const int chain = random.below(30) == 0 ? 2 * random.below(2) : 1, binary = 2 * random.below(2);
    const int star = random.below(12) == 0 ? 25 : 0, mixed = random.below(4);
    for (int k = std::array{chain, binary, star, mixed}[shape]; k > 0 && !roots.empty(); --k) {
      parent[roots.back()] = f;
      roots.pop_back();
    }
    roots.push_back(f);
  }
  return parent;
}

// A front's list is a random part of its parent's pivots and list.
void fill_lists(Random& random, const Tree& tree, Array<Index>& lists) {
  lists.resize(tree.start.back());
  for (Index f = tree.fronts() - 1; f >= 0; --f) {
    const Index p = tree.parent[f], lines = p == none ? border : tree.size(p);
    for (Index line = 0, taken = 0; line < lines; ++line) {
      if (random.below(lines - line) >= tree.updates(f) - taken) continue;
      lists[tree.start[f] + taken++] =
          p == none ? tree.eliminated() + line
                    : position_in(tree, p, std::span(lists).subspan(tree.start[p]), line);
    }
  }
}

Tree random_tree(Random& random, Index fronts, Index scale, Symmetry symmetry) {
  Tree tree;
  tree.parent = random_parents(random, fronts);
  const auto draw = [&] { return random.below(random.below(3) == 0 ? scale : 5); };
  for (Index f = 0; f < fronts; ++f)
    tree.first.push_back(tree.first.back() + draw() + (random.below(20) > 0));
  std::vector<Index> updates(fronts);
  for (Index f = fronts - 1; f >= 0; --f) {
    const Index p = tree.parent[f];
    updates[f] = p == none ? random.below(border + 1) : std::min(1 + 2 * draw(), tree.pivots(p) + updates[p]);
  }
  for (const Index count : updates) tree.start.push_back(tree.start.back() + count);
  const bool two_lists = symmetry == Symmetry::general && random.below(2) == 0;
  fill_lists(random, tree, tree.row_list);
  if (two_lists) fill_lists(random, tree, tree.column_list);

  const auto random_order = [&] {
    const std::vector<int> order = random.permutation(tree.eliminated() + border + outside);
    return Array<Index>(order.begin(), order.end() - outside);
  };
  tree.row_order = random_order();
  tree.column_order = is_symmetric(symmetry) ? tree.row_order : random_order();
  if (symmetry == Symmetry::definite || random.below(2) == 0) return tree;
  tree.kinds.assign(tree.positions(), PivotKind::single);
  for (Index f = 0; f < fronts; f += 2)
    for (Index p = tree.first[f]; p + 1 < tree.first[f + 1]; ++p) {
      if (random.below(2) == 0) continue;
      tree.kinds[p] = is_symmetric(symmetry) ? PivotKind::pair_first : PivotKind::null;
      if (is_symmetric(symmetry)) tree.kinds[++p] = PivotKind::pair_second;
    }
  return tree;
}

// It has entries in each front's panels, in the border, and outside the tree.
Pattern random_pattern(Random& random, const Tree& tree, bool symmetric) {
  const Index n = tree.positions() + outside;
  std::vector<std::set<Index>> rows(n);
  const auto add = [&](Index row, Index column) {
    rows[tree.row_order[row]].insert(tree.column_order[column]);
    if (symmetric) rows[tree.row_order[column]].insert(tree.column_order[row]);
  };
  for (Index f = 0; f < tree.fronts(); ++f)
    for (Index p = tree.first[f]; p < tree.first[f + 1]; p += 1 + tree.pivots(f) / 16) {
      add(position_in(tree, f, tree.rows(f), random.below(tree.size(f))), p);
      add(p, position_in(tree, f, tree.columns(f), random.below(tree.size(f))));
    }
  add(tree.eliminated() + 1, tree.eliminated());
  const Array<Index> row_position = invert(tree.row_order, n), column_position = invert(tree.column_order, n);
  for (Index i = 0; i < n; ++i) {
    if (row_position[i] == none) rows[i].insert(random.below(n));
    if (column_position[i] == none) rows[random.below(n)].insert(i);
  }
  Pattern a;
  for (const std::set<Index>& row : rows) {
    a.index.insert(a.index.end(), row.begin(), row.end());
    a.start.push_back(length(a.index));
  }
  return a;
}

Tuning random_tuning(Random& random) {
  Tuning tuning;
  tuning.block = 2 + random.below(30);
  if (random.below(2) == 0) {
    tuning.fused_sizes = {4 + random.below(12)};
    tuning.subtree_size = random.below(2) == 0 ? Tuning::unlimited : 20;
    tuning.workers = 1 + random.below(8);
    tuning.subtree_share = 1.0 / (8 * tuning.workers);
    tuning.groups = 1 + random.below(4);
    tuning.dense_block = tuning.block;
    if (tuning.block % 2 == 1) tuning.dense_pivots = tuning.wide_pivots = 8 * tuning.block;
  } else {
    tuning.fused_sizes = {3, 6, 8 + random.below(12)};
    tuning.dense_pivots = 3 * tuning.block;
    tuning.wide_pivots = 4 * tuning.block;
    tuning.dense_block = 2 * tuning.block;
    tuning.warp_front = 6;
    tuning.workers = 1 + random.below(50);
    tuning.band_fronts = random.below(40);
    tuning.band_slack = 0.3 * random.below(3);
    tuning.block = std::max(tuning.block, 3);
  }
  return tuning;
}

}  // namespace

Sample make_sample(int seed, Index fronts) {
  Random random(seed);
  const auto symmetry = std::array{Symmetry::general, Symmetry::general, Symmetry::symmetric,
                                   Symmetry::hermitian, Symmetry::definite}[random.below(5)];
  // Only the largest scale has enough entries to be scheduled in groups.
  const Index scale = std::array{5, 30, 120, 1000}[seed % 4];
  if (fronts == 0) fronts = seed < 4 ? seed + 1 : 20 + random.below(300);
  const auto tree = std::make_shared<const Tree>(random_tree(random, fronts, scale, symmetry));
  return {tree, random_pattern(random, *tree, is_symmetric(symmetry)), symmetry, random_tuning(random)};
}

Tree make_chain(Index fronts) {
  Tree tree;
  for (Index f = 0; f < fronts; ++f) {
    const bool root = f + 1 == fronts;
    tree.parent.push_back(root ? none : f + 1);
    tree.first.push_back(f + 1);
    if (!root) tree.row_list.push_back(f + 1);
    tree.start.push_back(length(tree.row_list));
  }
  tree.row_order.resize(fronts);
  std::iota(tree.row_order.begin(), tree.row_order.end(), 0);
  tree.column_order = tree.row_order;
  return tree;
}

void for_each_plan(const std::function<void(const Plan&, const Pattern&)>& check) {
  constexpr int samples = 120;
  int spilling_plans = 0;
  for (int seed = 0; seed <= samples && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    // The last tree is large enough for the planner to use threads.
    const ThreadScope threads(3);
    const Sample sample = make_sample(seed, seed == samples ? 21000 : 0);
    const Plan plan = make_plan(sample.tree, sample.a, sample.symmetry, sample.tuning);
    check(plan, sample.a);
    const Count limit = plan.arena_size / (2 + seed % 5);
    if (const std::optional<Plan> spilling = make_spilling_plan(plan, limit)) {
      SCOPED_TRACE("spilling");
      ASSERT_LE(spilling->arena_size, limit);
      check(*spilling, sample.a);
      ++spilling_plans;
    }
  }
  EXPECT_TRUE(testing::Test::HasFailure() || spilling_plans > samples / 3) << spilling_plans;
}

std::vector<Moment> moments_of(const Schedule& schedule) {
  std::vector<Moment> moments(schedule.order.size());
  for (Index l = 0; l < length(schedule.levels); ++l)
    for (auto [b, batches] = schedule.levels[l].batches; b < batches; ++b)
      for (auto [r, runs] = schedule.batches[b].runs; r < runs; ++r)
        for (Index k = schedule.run_start[r]; k < schedule.run_start[r + 1]; ++k)
          moments[schedule.order[k]] = {l, r, k};
  return moments;
}

}  // namespace arborlu::detail
