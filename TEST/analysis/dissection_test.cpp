#include "ordering/dissection.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <set>

#include "analysis/graphs.h"
#include "analysis/reduced_tree.h"
#include "analysis/symbolic.h"
#include "ordering/bisection.h"
#include "ordering/coarsening.h"
#include "ordering/leaf_order.h"
#include "ordering/library_orderings.h"
#include "ordering/minimum_cut.h"
#include "ordering/minimum_fill.h"
#include "ordering/patches.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

using namespace graphs;

Graph weighted(const Pattern& pattern, Index heaviest = 1) {
  Graph graph;
  graph.index = pattern.index;
  RandomStream random(5);
  for (Index v = 0; v < pattern.order(); ++v) {
    graph.rows.push_back({static_cast<Index>(pattern.start[v]), static_cast<Index>(pattern.start[v + 1])});
    graph.weight.push_back(1 + random.below(heaviest));
    graph.total_weight += graph.weight.back();
  }
  return graph;
}

Reduction reduced(const Pattern& graph) { return reduce(graph, find_leaders(graph)); }

Array<Index> dissect(const Pattern& graph) {
  const Reduction reduction = reduced(graph);
  return elimination_tree(reduction, dissection_order(reduction.core())).order;
}

double flops(const Pattern& graph, std::span<const Index> order) {
  EXPECT_TRUE(length(order) == graph.order() && std::ranges::count(invert(order, graph.order()), none) == 0);
  double sum = 0;
  for (const double below : elimination_tree(graph, order).below) sum += 2 * below * below;
  return sum;
}

void expect_separates(const Graph& graph, const Separator& separator) {
  SideWeights weights{};
  std::vector<Index> members;
  for (Index v = 0; v < graph.order(); ++v) {
    weights[separator.side[v]] += graph.weight[v];
    if (separator.side[v] == in_separator) members.push_back(v);
    if (separator.side[v] != left_side) continue;
    for (const Index u : graph.row(v)) ASSERT_NE(separator.side[u], right_side);
  }
  EXPECT_EQ(weights, separator.weights);
  EXPECT_TRUE(std::ranges::is_permutation(members, separator.members));
}

TEST(Reduction, SetsDenseRowsAsideAndMergesTwins) {
  Edges edges = grid_edges(20, 20, 5);
  for (Index v = 0; v < 2000; ++v) edges.emplace_back(v, 7);
  const Reduction with_hub = reduced(from_edges(2000, edges));
  EXPECT_EQ(with_hub.dense, Array<Index>(1, 7));
  EXPECT_EQ(with_hub.core().order(), 1999);
  EXPECT_EQ(reduced(with_copies(grid(20, 20), 3)).core().weight, Array<Index>(400, 3));
}

// Nodes of two unknowns, most with few neighbours. Each has a third unknown whose elimination makes twins of
// the two, and one in ten has a hub for a neighbour.
Pattern network(Index nodes) {
  const Pattern links = random_graph(nodes, nodes * 5 / 4, 2);
  Edges edges;
  for (Index v = 0; v < nodes; ++v) {
    for (const Index u : links.row(v))
      for (Index k = 0; k < 4; ++k) edges.emplace_back(3 * v + k / 2, 3 * u + k % 2);
    edges.insert(edges.end(), {{3 * v, 3 * v + 1}, {3 * v, 3 * v + 2}});
    if (v % 10 == 0) edges.insert(edges.end(), {{3 * v, 3 * nodes}, {3 * v + 1, 3 * nodes}});
  }
  return from_edges(3 * nodes + 1, edges);
}

TEST(Reduction, GoesOnWhileRoundsMakeTwins) {
  const Reduction reduction = reduced(network(6000));
  EXPECT_GE(reduction.stages.size(), 2);
  EXPECT_LT(reduction.core().order(), 2000);
}

// Ordered from one end, the path would soon have every hub in each column.
TEST(Reduction, GoesOnWithoutTheDenseRows) {
  constexpr Index n = 20000, hubs = 40;
  Edges edges = grid_edges(n, 1, 1);
  RandomStream random(1);
  for (Index k = 0; k < 4 * n; ++k) edges.emplace_back(k / 4, n + random.below(hubs));
  const Pattern graph = from_edges(n + hubs, edges);
  const Reduction reduction = reduced(graph);
  EXPECT_EQ(length(reduction.dense), hubs);
  EXPECT_LE(reduction.core().order(), 1000);
  EXPECT_LT(flops(graph, dissect(graph)), 0.4 * flops(graph, natural_order(n + hubs)));
}

TEST(Reduction, KnowsTheTreeOfTheVerticesThatItRemoves) {
  for (const Pattern& graph :
       {with_copies(rough_mesh(12, 11, 10), 3), network(6000), with_copies(network(3000), 2), arrow(5000, 2),
        from_edges(3000, {}), grid(9000)}) {
    const Reduction reduction = reduced(graph);
    ASSERT_FALSE(reduction.stages.empty());
    const EliminationTree quick = elimination_tree(reduction, dissection_order(reduction.core()));
    const EliminationTree plain = elimination_tree(graph, quick.order);
    ASSERT_EQ(quick.position, invert(quick.order, graph.order()));
    const auto facts = [](const EliminationTree& tree, Index v) {
      const Index j = tree.position[v], parent = tree.parent[j];
      EXPECT_TRUE(parent == none || (parent > j && parent - tree.size[parent] <= j - tree.size[j]));
      return std::array{tree.below[j], tree.size[j], parent == none ? none : tree.order[parent]};
    };
    for (Index v = 0; v < graph.order(); ++v) ASSERT_EQ(facts(quick, v), facts(plain, v));
  }
}

TEST(Twins, AreFoundWithOrWithoutTheirDiagonalEntries) {
  const Pattern plain = with_copies(rough_mesh(9, 8, 1), 3);
  const Pattern some_diagonal = pattern_from_rows(plain.order(), [&](Index v, auto emit) {
    for (Index u = 0; u < plain.order(); ++u)
      if (u == v ? v % 2 == 0 : plain.find(v, u) != none) emit(u);
  });
  const Array<Index> leaders = find_leaders(plain);
  EXPECT_EQ(std::set(leaders.begin(), leaders.end()).size(), 72);
  EXPECT_EQ(find_leaders(some_diagonal), leaders);
  EXPECT_EQ(dissect(some_diagonal), dissect(plain));
}

TEST(Reduction, EliminatesALowDegreeOnlyIfThatAddsNoMoreEdgesThanItRemoves) {
  const Index nodes = 40 * 40;
  Edges edges = grid_edges(40, 40, 1);
  EXPECT_EQ(reduced(from_edges(nodes, edges)).core().order(), nodes);
  // Each edge gets two unknowns that see three unknowns at either end, as the flows of a network do.
  const Pattern network = with_copies(from_edges(nodes, edges), 3);
  edges.clear();
  Index n = network.order();
  const Reduction nodes_alone = reduced(network);
  for (Index v = 0; v < network.order(); ++v)
    for (const Index u : network.row(v)) edges.emplace_back(u, v);
  const auto members = [&](Index v) { return nodes_alone.stages.front().left.of(v); };
  for (Index v = 0; v < nodes; ++v)
    for (const Index u : nodes_alone.core().row(v)) {
      for (const Index end : {u, v})
        for (const Index unknown : members(end)) edges.emplace_back(n, unknown);
      ++n;
    }
  EXPECT_EQ(reduced(from_edges(n, edges)).core().weight, Array<Index>(nodes, 3));
}

TEST(Patches, AreTheSameGraphRenumberedWithEachPatchConsecutive) {
  const Graph given = weighted(rough_mesh(90, 80, 1), 3);
  const std::optional<PatchedGraph> patched = form_patches(given);
  ASSERT_TRUE(patched);
  const auto& [graph, names, patches] = patched.value();  // NOLINT(bugprone-unchecked-optional-access)
  ASSERT_TRUE(std::ranges::is_permutation(names, natural_order(given.order())));
  EXPECT_TRUE(std::ranges::is_sorted(patches.coarse_of));
  EXPECT_LT(patches.graph.order(), given.order() / 3);
  Array<Index> weight(patches.graph.order(), 0);
  for (Index v = 0; v < graph.order(); ++v) {
    const Index own = patches.coarse_of[v];
    weight[own] += graph.weight[v];
    ASSERT_EQ(graph.weight[v], given.weight[names[v]]);
    ASSERT_TRUE(std::ranges::equal(graph.row(v), given.row(names[v]), {},
                                   [&, &names = names](Index u) { return names[u]; }));
    for (const Index u : graph.row(v))
      ASSERT_EQ(std::ranges::count(patches.graph.row(own), patches.coarse_of[u]),
                patches.coarse_of[u] == own ? 0 : 1);
  }
  EXPECT_EQ(weight, patches.graph.weight);
}

TEST(Patches, AreNotFormedWhereTheyWouldHideTheSeparators) {
  EXPECT_FALSE(form_patches(weighted(grid(20, 20, 20))));
  EXPECT_FALSE(form_patches(weighted(random_graph(4000, 16000, 1))));
}

TEST(Coarsening, SumsTheWeightsOfVerticesAndEdges) {
  const Graph fine = weighted(rough_mesh(60, 60, 1), 3);
  RandomStream random(1);
  for (const Index size : {2, 4, largest_cluster}) {
    const auto [coarse, coarse_of] = coarsen(fine, size, random);
    EXPECT_LT(coarse.order(), (size == 2 ? 0.51 : 0.33) * fine.order());
    EXPECT_EQ(std::reduce(coarse.weight.begin(), coarse.weight.end()), fine.total_weight);
    std::map<std::pair<Index, Index>, Index> expected, found;
    for (Index v = 0; v < fine.order(); ++v)
      for (const Index u : fine.row(v))
        if (coarse_of[u] != coarse_of[v]) ++expected[{coarse_of[v], coarse_of[u]}];
    for (Index c = 0; c < coarse.order(); ++c)
      for (Index e = coarse.rows[c].begin; e < coarse.rows[c].end; ++e)
        found[{c, coarse.index[e]}] = coarse.edge_weight[e];
    EXPECT_EQ(found, expected);
  }
}

TEST(Bisection, EachSearchGivesABalancedSeparator) {
  for (const Index heaviest : {1, 9}) {
    const Graph graph = weighted(rough_mesh(14, 12, 10), heaviest);
    for (const Searches searches : {Searches{true, false}, Searches{false, true}}) {
      const Separator separator =
          bisect(graph, search_levels(graph, 0), searches, {4, 3, true}, RandomStream(1)).separator;
      expect_separates(graph, separator);
      EXPECT_GT(std::min(separator.weights[left_side], separator.weights[right_side]),
                graph.total_weight / 5);
      EXPECT_LT(separator.weights[in_separator], graph.total_weight / 10);
    }
  }
}

TEST(MinimumCut, FindsALightWallBehindAHeavySeparator) {
  constexpr Index side = 40;
  Graph graph = weighted(grid(side, side));
  Separator cut{Array<Side>(graph.order()), {}, {}};
  graph.total_weight = 0;
  for (Index v = 0; v < graph.order(); ++v) {
    graph.total_weight += graph.weight[v] = v % side == 23 + v / side % 2 ? 1 : 5 + v % 3;
    cut.side[v] = v % side < 20 ? left_side : v % side > 20 ? right_side : in_separator;
    cut.weights[cut.side[v]] += graph.weight[v];
    if (cut.side[v] == in_separator) cut.members.push_back(v);
  }
  Array<Index> scratch(graph.order(), none);
  ASSERT_TRUE(move_to_minimum_cut(graph, cut.view(), 10, scratch));
  EXPECT_EQ(scratch, Array<Index>(graph.order(), none));
  expect_separates(graph, cut);
  EXPECT_EQ(cut.weights[in_separator], side);
}

TEST(MinimumCut, IsTheSameWhenStretchesOfTheBandAreSaturatedFirst) {
  for (const Pattern& mesh : {rough_mesh(600, 30, 1), rough_mesh(24, 22, 20)}) {
    const Graph graph = weighted(mesh, 5);
    Separator given{Array<Side>(graph.order()), {}, {}};
    for (Index v = 0; v < graph.order(); ++v) {
      const auto is_left = [&](Index u) { return u < graph.order() / 2; };
      given.side[v] = is_left(v)                                   ? left_side
                      : std::ranges::any_of(graph.row(v), is_left) ? in_separator
                                                                   : right_side;
      given.weights[given.side[v]] += graph.weight[v];
      if (given.side[v] == in_separator) given.members.push_back(v);
    }
    Array<Index> scratch(graph.order(), none);
    Separator whole = given, stretched = given;
    ASSERT_TRUE(move_to_minimum_cut(graph, whole.view(), 3, scratch));
    with_tasks(true, [&] { move_to_minimum_cut(graph, stretched.view(), 3, scratch, 7); });
    expect_separates(graph, stretched);
    EXPECT_TRUE(stretched.side == whole.side && stretched.members == whole.members);
  }
}

TEST(MinimumFill, AddsNoFillToATree) {
  Edges edges;
  RandomStream random(3);
  for (Index v = 1; v < 500; ++v) edges.emplace_back(v, random.below(v));
  const Pattern tree = from_edges(500, edges);
  EXPECT_EQ(flops(tree, minimum_fill_order(weighted(tree), 500)), 2 * 499);
}

TEST(MinimumFill, EliminatesAPathTowardsItsHalo) {
  EXPECT_EQ(minimum_fill_order(weighted(grid(50)), 49), natural_order(49));
}

TEST(LeafOrder, IsAsGoodAsTheQuotientGraphsAndTurnsToThatForALargeLeaf) {
  for (const Pattern& pattern : {rough_mesh(20, 20, 1), rough_mesh(9, 8, 7), with_copies(grid(12, 12), 3),
                                 random_graph(600, 1500, 1), from_edges(70, {}), rough_mesh(50, 50, 1)}) {
    const Graph graph = weighted(pattern);
    Array<Index> local(graph.order(), none);
    EXPECT_LE(flops(pattern, leaf_order(graph, natural_order(graph.order()), local)),
              1.15 * flops(pattern, minimum_fill_order(graph, graph.order())));
    EXPECT_EQ(local, Array<Index>(graph.order(), none));
  }
  Array<Index> local(200, none);
  EXPECT_EQ(leaf_order(weighted(grid(200)), natural_order(199), local), natural_order(199));
}

TEST(Dissection, NeedsFewFlopsBesideMetis) {
  const auto ratio = [](const Pattern& graph) {
    return flops(graph, dissect(graph)) / flops(graph, metis_order(graph));
  };
  EXPECT_LE(ratio(grid(120, 120)), 0.9);
  EXPECT_LE(ratio(grid(22, 22, 22)), 0.8);
  EXPECT_LE(ratio(rough_mesh(100, 100, 1)), 1.1);
  EXPECT_LE(ratio(with_copies(rough_mesh(16, 16, 16), 2)), 1.1);
  EXPECT_LE(ratio(random_graph(4000, 8000, 1)), 1.1);
}

TEST(Dissection, IsTheSameForAnyThreadCountAndInsideAParallelRegion) {
  Edges edges = grid_edges(30, 30, 10);  // And a thousand small components.
  for (Index v = 9000; v < 15000; ++v)
    for (Index u = v - v % 6; u < v; ++u) edges.emplace_back(u, v);
  for (const Pattern& graph : {rough_mesh(50, 40, 30), rough_mesh(300, 250, 1), random_graph(20000, 30000, 4),
                               from_edges(15000, edges)}) {
    const ThreadScope serial(1);
    const Array<Index> expected = dissect(graph);
    EXPECT_GT(flops(graph, expected), 0);
    const ThreadScope threaded(5);
    EXPECT_EQ(dissect(graph), expected);
    parallel_for(2, 1, [&](Index) { EXPECT_EQ(dissect(graph), expected); });
  }
}

// Takes the parts of all its processes in turn.
class LoneTeam final : public OrderingTeam {
 public:
  int processes() const override { return 3; }
  std::vector<Message> order(std::vector<Message> messages) override {
    std::size_t total = 0;
    for (const Message& message : messages) total += message.size();
    for (Message& message : messages) {
      EXPECT_GT(message.size(), total / 5);
      EXPECT_LT(message.size(), total / 2);
      message = order_subgraphs(std::move(message));
    }
    ++calls;
    return messages;
  }
  int calls = 0;
};

TEST(Dissection, IsTheSameWhenATeamOrdersTheParts) {
  const Graph graph = weighted(rough_mesh(160, 150, 1));
  LoneTeam team;
  for (const bool patches : {true, false})
    EXPECT_EQ(dissection_order(graph, &team, {.patches = patches}),
              dissection_order(graph, nullptr, {.patches = patches}));
  EXPECT_EQ(team.calls, 2);
}

TEST(Effort, GrowsWithTheFactorizationsOnlyWhereTheyRepayIt) {
  const Pattern graph = rough_mesh(18, 17, 16);
  const auto flops_for = [&](Count factorizations, double flop) {
    const CostModel costs{
        .flop = flop, .factor_entry = 0, .update_entry = 0, .front = 0, .level = 0, .stage = 0};
    return cost_of(order_and_factor(graph, {ARBORLU_ORDERING_DISSECTION, {}, costs, factorizations}).tree)
        .flops;
  };
  constexpr double cheap = 1e-16, dear = 1e-6;
  const double usual = flops_for(usual_factorizations, cheap);
  EXPECT_GT(flops_for(1, cheap), usual);
  EXPECT_EQ(flops_for(1, dear), usual);
  EXPECT_EQ(flops_for(usual_factorizations, dear), usual);
  EXPECT_EQ(flops_for(1000, cheap), usual);
  EXPECT_LT(flops_for(1000, dear), usual);
}

TEST(AutomaticOrdering, TakesMinimumDegreeOnlyWhereTheFactorizationIsQuickOrQuicker) {
  const auto method = [](const Pattern& graph, const CostModel& costs) {
    return order_and_factor(graph, {.user_order = {}, .costs = costs}).method;
  };
  EXPECT_EQ(method(grid(30, 30), cpu_costs(16)), ARBORLU_ORDERING_AMD);
  EXPECT_EQ(method(grid(13, 13, 13), cpu_costs(1)), ARBORLU_ORDERING_DISSECTION);
  EXPECT_EQ(method(grid(100, 100), gpu_costs()), ARBORLU_ORDERING_DISSECTION);
  // Minimum degree gives a path no fill, but a tree as tall as the path is long.
  EXPECT_EQ(
      method(grid(6000),
             {.flop = 0, .factor_entry = 1e-9, .update_entry = 0, .front = 0, .level = 1e-4, .stage = 0}),
      ARBORLU_ORDERING_DISSECTION);
}

}  // namespace
}  // namespace arborlu::detail
