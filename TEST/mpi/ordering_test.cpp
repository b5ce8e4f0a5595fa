// The dissection, divided among the ranks.
#include "analysis/analysis.h"
#include "analysis/graphs.h"
#include "comm/grid.h"
#include "mpi/grid_solver.h"
#include "mpi/hooks.h"
#include "system/collective.h"

namespace arborlu::detail {
namespace {

const AnalysisRequest dissection{true, ARBORLU_NEVER, {ARBORLU_ORDERING_DISSECTION, {}, cpu_costs(1)}};

// Only rank 0 gets the tree.
Tree order_together(const Grid& grid, const Pattern& graph) {
  Tree tree;
  on_first_rank(grid, [&](OrderingTeam* team) {
    AnalysisRequest request = dissection;
    request.ordering.team = grid.ranks.size() > 1 ? team : nullptr;
    tree = analyse(graph, {}, request).tree;
  });
  return tree;
}

// Two meshes with chords, which need both searches, and many small components.
Pattern patchwork() {
  graphs::Edges edges = graphs::grid_edges(110, 110, 1);
  for (const auto& [u, v] : graphs::grid_edges(22, 22, 22)) edges.emplace_back(12100 + u, 12100 + v);
  std::mt19937 random(1);
  for (Index v = 0; v < 11000; v += 3) edges.emplace_back(v, v + 1 + random() % 500);
  for (Index first = 23000; first < 26000; first += 100)
    for (const auto& [u, v] : graphs::grid_edges(5, 5, 4)) edges.emplace_back(first + u, first + v);
  return graphs::from_edges(26000, edges);
}

TEST(Ordering, EveryRankOrdersSubgraphsOfALargeGraphAndNothingChanges) {
  const Grid grid(Communicator(MPI_COMM_WORLD), {});
  const int ranks = grid.ranks.size();
  for (const Pattern& graph :
       {graphs::grid(60, 60), graphs::grid(170, 150), graphs::rough_mesh(50, 40, 12), patchwork()}) {
    const long before = test::sent_bytes;
    const Tree tree = order_together(grid, graph);
    const long sent = (test::sent_bytes - before) / long{sizeof(Index)};
    if (ranks > 1 && graph.order() > 20000)
      EXPECT_GT(sent, graph.order() / ranks / 2);
    else
      EXPECT_EQ(sent, 0);
    if (grid.ranks.rank() != 0) continue;
    const Tree alone = analyse(graph, {}, dissection).tree;
    EXPECT_TRUE(tree.row_order == alone.row_order && tree.row_list == alone.row_list);
  }
}

// The first and the last allocations are the few around the messages, so the steps are shortest there.
TEST(Ordering, AFailedAllocationOnOneRankIsAnErrorOnAll) {
  if (test::rank_count() != 2) GTEST_SKIP() << "needs two ranks";
  const Grid grid(Communicator(MPI_COMM_WORLD), {});
  const Pattern graph = graphs::grid(150, 140);
  for (const int failing : {0, 1}) {
    // Returns the allocations that were left over; their number varies a little with the threads' timing.
    const auto run_with = [&](long allowed) {
      arborlu_status status = ARBORLU_SUCCESS;
      try {
        grid.ranks.together([&] {
          test::countdown = grid.ranks.rank() == failing ? allowed : INT32_MAX;
          order_together(grid, graph);
        });
      } catch (const AgreedError& error) {
        status = error.status();
      }
      const long own = test::countdown.exchange(-1);
      const Count left = grid.ranks.minimum(grid.ranks.rank() == failing ? own : INT32_MAX);
      EXPECT_EQ(status, left < 0 ? ARBORLU_OUT_OF_MEMORY : ARBORLU_SUCCESS) << "allocation " << allowed;
      return left;
    };
    const Count count = INT32_MAX - run_with(INT32_MAX);
    for (Count k = 1; k < count; k *= 4) {
      run_with(k);
      run_with(count - k);
    }
  }
}

}  // namespace
}  // namespace arborlu::detail
