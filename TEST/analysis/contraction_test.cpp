#include "ordering/contraction.h"

#include <gtest/gtest.h>

#include "analysis/graphs.h"
#include "analysis/symbolic.h"
#include "ordering/library_orderings.h"
#include "ordering/twins.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

Tree tree_of(const Pattern& graph, std::span<const Index> order = {}) {
  const arborlu_ordering method = order.empty() ? ARBORLU_ORDERING_DISSECTION : ARBORLU_ORDERING_USER;
  return order_and_factor(graph, {method, order, cpu_costs(1)}).tree;
}

TEST(Contraction, TwinsComeFirst) {
  const Pattern nodes = graphs::grid(9, 7), graph = graphs::with_copies(nodes, 3);
  const Contraction sets(graph, find_leaders(graph), nodes.entries());
  EXPECT_TRUE(sets.graph().start == nodes.start && sets.graph().index == nodes.index);
}

TEST(Contraction, AnyGraphShrinksToAnySizeAndKeepsEachVertex) {
  for (const Pattern& graph :
       {graphs::rough_mesh(9, 8, 7), graphs::random_graph(500, 900, 1), graphs::arrow(300, 2)})
    for (const Count most : {graph.entries() / 2, graph.entries() / 9, Count{0}}) {
      const Contraction sets(graph, find_leaders(graph), most);
      EXPECT_LE(sets.graph().entries(), most);
      EXPECT_TRUE(has_symmetric_pattern(sets.graph()));
      Array<Index> order = sets.expand(natural_order(sets.graph().order()));
      std::ranges::sort(order);
      EXPECT_EQ(order, natural_order(graph.order()));
    }
}

TEST(Contraction, HalvingAMeshAddsLessThanHalfToItsFill) {
  const Pattern graph = graphs::rough_mesh(16, 16, 16);
  const Contraction sets(graph, find_leaders(graph), graph.entries() * 3 / 4);
  ASSERT_LT(sets.graph().order(), graph.order() * 0.6);
  EXPECT_LT(cost_of(tree_of(graph, sets.expand(tree_of(sets.graph()).row_order))).entries,
            1.5 * cost_of(tree_of(graph)).entries);
}

}  // namespace
}  // namespace arborlu::detail
