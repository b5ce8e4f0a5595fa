#include "analysis/symbolic.h"

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <set>

#include "analysis/elimination_tree.h"
#include "analysis/fan_in.h"
#include "analysis/graphs.h"
#include "analysis/supernodes.h"
#include "base/parallel.h"
#include "ordering/library_orderings.h"

namespace arborlu::detail {
namespace {

using namespace graphs;

Tree tree_of(const Pattern& graph, arborlu_ordering method, CostModel costs = gpu_costs()) {
  Array<Index> user = natural_order(graph.order());
  std::shuffle(user.begin(), user.end(), std::mt19937(1));
  return order_and_factor(graph, {method, user, costs}).tree;
}

// Each front's rows are exactly those that its columns of A and its children bring, and its parent has room.
void expect_valid(const Pattern& graph, const Tree& tree) {
  const Index n = graph.order();
  ASSERT_EQ(tree.positions(), n);
  ASSERT_EQ(tree.eliminated(), n);
  ASSERT_EQ(tree.row_order, tree.column_order);
  const Array<Index> position = invert(tree.row_order, n);
  ASSERT_EQ(std::count(position.begin(), position.end(), none), 0);
  std::vector<Index> waiting;  // In postorder, a front's children are on top of this stack.
  for (Index f = 0; f < tree.fronts(); ++f) {
    std::set<Index> rows;
    for (; !waiting.empty() && tree.parent[waiting.back()] == f; waiting.pop_back()) {
      const auto passed = tree.rows(waiting.back());
      ASSERT_FALSE(passed.empty());
      ASSERT_GE(passed.front(), tree.first[f]);
      rows.insert(passed.begin(), passed.end());
    }
    for (Index j = tree.first[f]; j < tree.first[f + 1]; ++j)
      for (const Index u : graph.row(tree.row_order[j])) rows.insert(position[u]);
    ASSERT_TRUE(std::equal(rows.lower_bound(tree.first[f + 1]), rows.end(), tree.rows(f).begin(),
                           tree.rows(f).end()));
    if (tree.parent[f] != none) waiting.push_back(f);
    ASSERT_TRUE(tree.parent[f] != none || tree.updates(f) == 0);
  }
  EXPECT_TRUE(waiting.empty());
}

Index largest_fan_in(const Tree& tree) {
  std::vector<Index> children(tree.fronts());
  for (const Index parent : tree.parent)
    if (parent != none) ++children[parent];
  return *std::max_element(children.begin(), children.end());
}

class EveryOrdering : public testing::TestWithParam<arborlu_ordering> {};
INSTANTIATE_TEST_SUITE_P(Symbolic, EveryOrdering,
                         testing::Values(ARBORLU_ORDERING_AUTO, ARBORLU_ORDERING_DISSECTION,
                                         ARBORLU_ORDERING_METIS, ARBORLU_ORDERING_AMD,
                                         ARBORLU_ORDERING_NATURAL, ARBORLU_ORDERING_USER));

TEST_P(EveryOrdering, GivesAValidTree) {
  for (const Pattern& graph : {Pattern(), grid(1), grid(2), from_edges(300, {}), grid(500), grid(30, 30),
                               grid(9, 9, 9), arrow(900, 3), arrow(150, 150), with_copies(grid(15, 15), 3),
                               random_graph(900, 500, 1), random_graph(700, 2000, 2)}) {
    SCOPED_TRACE(testing::Message() << graph.order() << " vertices");
    expect_valid(graph, tree_of(graph, GetParam()));
  }
}

TEST_P(EveryOrdering, IsTheSameForAnyThreadCount) {
  const Pattern graph = grid(GetParam() == ARBORLU_ORDERING_USER ? 20 : 200, 150);
  const auto with_threads = [&](int threads) {
    const ThreadScope scope(threads);
    return tree_of(graph, GetParam());
  };
  const Tree one = with_threads(1), three = with_threads(3);
  expect_valid(graph, three);
  EXPECT_EQ(one.row_order, three.row_order);
  EXPECT_EQ(one.parent, three.parent);
  EXPECT_EQ(one.row_list, three.row_list);
}

TEST(Symbolic, ColumnCountsAreThoseOfElimination) {
  const Pattern graph = random_graph(200, 260, 3);
  const EliminationTree tree = elimination_tree(graph, natural_order(200));
  std::vector<std::set<Index>> column(200);
  for (Index j = 0; j < 200; ++j) {
    for (const Index u : graph.row(tree.order[j])) column[j].insert(tree.position[u]);
    column[j].erase(column[j].begin(), column[j].upper_bound(j));
    ASSERT_EQ(tree.below[j], length(column[j]));
    const bool root = column[j].empty();
    ASSERT_EQ(tree.parent[j], root ? none : *column[j].begin());
    if (!root) column[tree.parent[j]].insert(column[j].begin(), column[j].end());
  }
}

TEST(Symbolic, ThreadsGetEveryColumnOnceAndAfterItsChildren) {
  const Pattern graph = grid(250, 250);
  const Tree fronts = tree_of(graph, ARBORLU_ORDERING_DISSECTION);
  const EliminationTree tree = elimination_tree(graph, fronts.row_order);
  Array<Index> lowest(graph.order());
  for (Index j = 0; j < graph.order(); ++j) lowest[j] = j + 1 - tree.size[j];
  for (const Domains& domains : {subtree_domains(tree.size), find_domains(lowest)}) {
    std::vector<std::pair<Index, Index>> task(graph.order(), {none, none});  // Each column's wave and piece.
    const auto assign = [&](Range range, Index wave, Index piece) {
      for (Index j = range.begin; j < range.end; ++j)
        EXPECT_EQ(std::exchange(task[j], {wave, piece}).first, none);
    };
    for (Index d = 0; d < length(domains.independent); ++d) assign(domains.independent[d], 0, d);
    for (Index w = 0; w < length(domains.waves); ++w)
      for (Index p = 0; p < length(domains.waves[w]); ++p)
        for (const Range range : domains.waves[w][p]) assign(range, w + 1, p);
    EXPECT_GE(domains.waves.at(0).size(), 4);
    for (Index j = 0; j < graph.order(); ++j) {
      ASSERT_NE(task[j].first, none);
      const Index parent = tree.parent[j];
      ASSERT_TRUE(parent == none || task[j] == task[parent] || task[j].first < task[parent].first);
    }
  }
}

// One thread pays nothing for a level, so its fronts hold fewer zeros.
TEST(Symbolic, ALongChainBecomesFrontsOfModerateWidth) {
  for (const auto& [costs, least] :
       {std::pair(gpu_costs(), 16), {cpu_costs(2), 16}, {cpu_costs(16), 16}, {cpu_costs(1), 4}}) {
    const Tree tree = tree_of(grid(200000), ARBORLU_ORDERING_NATURAL, costs);
    for (Index f = 0; f + 1 < tree.fronts(); ++f) {
      ASSERT_GE(tree.pivots(f), least);
      ASSERT_LE(tree.pivots(f), 2 * least);
    }
  }
}

TEST(Symbolic, AnArrowGetsBoundedFanIn) {
  const Pattern graph = arrow(100000, 2);
  const Tree tree = tree_of(graph, ARBORLU_ORDERING_AUTO);
  expect_valid(graph, tree);
  EXPECT_LE(largest_fan_in(tree), most_children);
}

TEST(Symbolic, ALargeFrontJoinsASmallRootBeforeItsSmallSiblingsDo) {
  constexpr Index clique = 500, leaves = 5, hub = clique + leaves;
  Edges edges;
  for (Index i = 0; i < hub; ++i) {
    edges.emplace_back(i, hub);
    for (Index j = 0; j < i && i < clique; ++j) edges.emplace_back(i, j);
  }
  const Tree tree = tree_of(from_edges(hub + 1, edges), ARBORLU_ORDERING_NATURAL);
  EXPECT_GT(tree.pivots(tree.fronts() - 1), clique);
}

TEST(Symbolic, MergingAddsFewZerosToAMesh) {
  const Pattern graph = grid(20, 20, 20);
  const double exact = cost_of(tree_of(graph, ARBORLU_ORDERING_AUTO, {1, 1, 0, 0, 0, 0})).entries;
  EXPECT_LE(cost_of(tree_of(graph, ARBORLU_ORDERING_AUTO)).entries, 1.3 * exact);
}

TEST(Symbolic, MetisLeavesTheRandomStreamAndSignalsAlone) {
  struct sigaction mine = {}, before = {}, after = {};
  mine.sa_handler = SIG_IGN;
  mine.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &mine, &before);
  srandom(7);
  const long expected = random();
  srandom(7);
  metis_order(grid(30, 30));
  EXPECT_EQ(random(), expected);
  sigaction(SIGTERM, &before, &after);
  EXPECT_EQ(after.sa_handler, SIG_IGN);
  EXPECT_EQ(after.sa_flags & (SA_RESTART | SA_RESETHAND), SA_RESTART);
}

TEST(Symbolic, LargeRootsAreHalvedAndTheOtherFrontsKept) {
  Tree tree;
  tree.parent = {1, none, none, 4, none};
  tree.first = {0, 2, 4002, 4005, 4006, 9007};
  tree.start = {0, 2, 2, 2, 3, 3};
  tree.row_list = {2, 4001, 9006};
  tree.row_order = natural_order(9007);
  halve_roots(tree);
  EXPECT_EQ(tree.parent, (Array<Index>{1, 2, none, none, 5, 6, none}));
  EXPECT_EQ(tree.first, (Array<Index>{0, 2, 2002, 4002, 4005, 4006, 6506, 9007}));
  EXPECT_EQ(tree.start, (Array<Count>{0, 2, 2002, 2002, 2002, 2003, 4504, 4504}));
  EXPECT_EQ(tree.rows(4).front(), 9006);
  for (const Index f : {1, 5})
    for (Index k = 0; k < tree.updates(f); ++k) ASSERT_EQ(tree.rows(f)[k], tree.first[f + 1] + k);
  EXPECT_EQ(tree.row_order, natural_order(9007));
}

}  // namespace
}  // namespace arborlu::detail
