// The paths of messages that a machine without a GPU, or a small problem, would not take.
#include "CplusplusFactor/adapters/engines.h"
#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/grid/dry_run.h"
#include "CplusplusFactor/grid/tree_transfer.h"
#include "comm/grid.h"
#include "mpi/grid_solver.h"
#include "support/engine_input.h"
#include "support/mock_gpu.h"

namespace arborlu::detail {
namespace {

enum class Shortage { none, for_factors, for_search };

// Searches, factors and solves for ones, with no scaling.
std::vector<double> solve_on(Device& device, const test::System& system, const arborlu_grid& shape,
                             Shortage shortage = Shortage::none, bool cuda_aware = false) {
  Grid grid(Communicator(MPI_COMM_WORLD), shape);
  grid.ranks.agree_on_cuda(cuda_aware);
  const Symmetry symmetry = system.symmetry == ARBORLU_GENERAL ? Symmetry::general : Symmetry::hermitian;
  const test::EngineInput input(system);
  const Range block = even_block(system.n, grid.ranks.rank(), grid.ranks.size());
  const Count first = input.pattern.start[block.begin], end = input.pattern.start[block.end];
  Pattern a{{0}, {input.pattern.index.begin() + first, input.pattern.index.begin() + end}};
  for (Index i = block.begin; i < block.end; ++i) a.start.push_back(input.pattern.start[i + 1] - first);
  const auto halo = std::make_shared<const Halo>(RowBlocks(grid.ranks, block), a.index);
  const Array<Index> rows = expand(a.start);
  const ScaledMatrix<double> scaled{input.values.data() + first, rows.data(),       a.index.data(),
                                    entry_count(rows),           input.ones.data(), input.ones.data()};
  Array<double> x(block.size());
  Tree tree = input.tree();
  if (halo->is_divided())
    tree = scatter_tree(tree, {grid.shape, is_symmetric(symmetry), test::small_tile}, halo, a);

  const auto backend = cpu::make_backend<double>(device, test::small_tile);
  const auto engine = make_engine(*backend, grid, test::small_tile);
  device.set_limit(shortage == Shortage::for_search && grid.ranks.rank() == 0 ? 100 : 0);
  std::optional<SearchResult> found = engine->search(tree, a, scaled, {symmetry, {0.01, 1e-14}, INFINITY});
  device.set_limit(0);
  if (!found) return {};
  const auto factors = engine->plan(std::make_shared<Tree>(std::move(found->tree)), a, {}, symmetry);
  if (shortage == Shortage::for_factors) {
    const Count before = factors->bytes_needed(1);
    factors->spill(before / 8);
    const FactorCounts counts = factors->counts();
    EXPECT_TRUE(grid.ranks.any(counts.spilled_bytes > 0 && factors->bytes_needed(1) < before));
    EXPECT_TRUE(grid.ranks.any(counts.spilled_bytes == counts.factor_bytes));  // Shared fronts too.
  }
  EXPECT_EQ(factors->factor(scaled), 0);
  factors->apply(scaled, ARBORLU_NO_TRANSPOSE, {input.ones.data(), system.n}, {x.data(), system.n}, 1);
  x = grid.ranks.concatenate(x);
  return {x.begin(), x.end()};
}

TEST(Messages, StagingThroughTheHostChangesNoBit) {
  for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
    const test::System a = test::rounded(test::saddle_point(70, 40, 1, symmetry), ARBORLU_DOUBLE);
    test::MockGpu device;
    const std::vector<double> x = solve_on(device, a, test::shapes().back());
    EXPECT_EQ(x, solve_on(*cpu::make_device(), a, test::shapes().back()));
    EXPECT_LE(test::relative_difference(test::multiply(a, {x.begin(), x.end()}), test::Values(a.n, 1)), 1e-9);
    EXPECT_EQ(device.staged > 0, test::rank_count() > 1);
    EXPECT_TRUE(device.pinned.empty());
  }
}

TEST(Messages, StayOnTheGpusOnlyIfEveryRanksMpiIsCudaAware) {
  const test::System a = test::rounded(test::saddle_point(70, 40, 1, ARBORLU_SYMMETRIC), ARBORLU_DOUBLE);
  const std::vector<double> x = solve_on(*cpu::make_device(), a, {});
  const auto stages_on_host = [&](bool aware, bool exportable) {
    test::MockGpu device;
    device.exportable = exportable;
    EXPECT_EQ(solve_on(device, a, {}, Shortage::none, aware), x);
    return device.staged > 0;
  };
  const bool shared = test::rank_count() > 1;
  EXPECT_FALSE(stages_on_host(true, true));
  EXPECT_EQ(stages_on_host(!test::on_last_rank(), true), shared);
  EXPECT_EQ(stages_on_host(true, !test::on_last_rank()), shared && test::on_last_rank());
}

TEST(Messages, SpilledFactorsChangeNoBit) {
  const test::System a = test::rounded(test::convection(12, 90), ARBORLU_DOUBLE);
  test::MockGpu device;
  EXPECT_EQ(solve_on(device, a, {}, Shortage::for_factors), solve_on(*cpu::make_device(), a, {}));
}

TEST(Messages, ASearchThatOneGpuHasNoMemoryForRunsOnTheHosts) {
  const test::System a = test::rounded(test::saddle_point(70, 40, 1), ARBORLU_DOUBLE);
  test::MockGpu device;
  const std::vector<double> x = solve_on(device, a, {}, Shortage::for_search);
  EXPECT_EQ(length(x), a.n);
  EXPECT_EQ(x, solve_on(*cpu::make_device(), a, {}));
}

TEST(Messages, MayBeLongerThanAnIntCounts) {
  if (!test::huge_tests() || test::rank_count() != 2)
    GTEST_SKIP() << "needs two ranks and ARBORLU_HUGE_TESTS";
  const Communicator ranks(MPI_COMM_WORLD);
  constexpr Count count = (Count{1} << 28) + 5;
  Array<Count> values(count);
  // Only a few values are set, so that the sender needs little memory. The last is among them.
  const auto arrives = [&](auto send) {
    constexpr Count gap = 1 << 22;
    for (Count k = count - 1; k >= 0; k -= gap) values[k] = k + ranks.rank();
    send();
    bool same = true;
    for (Count k = count - 1; k >= 0; k -= gap) same = same && values[k] == k;
    return same;
  };
  EXPECT_TRUE(arrives([&] { ranks.broadcast(values); }));
  EXPECT_TRUE(arrives([&] {
    ranks.allgatherv(values.data(), sizeof(Count), std::array<Extent, 2>{{{0, count}, {count, 0}}});
  }));
  EXPECT_TRUE(arrives([&] {
    Requests requests;
    if (ranks.rank() == 0)
      requests.send(ranks, values.data(), bytes_of(values), 1, 0);
    else
      requests.receive(ranks, values.data(), bytes_of(values), 0, 0);
    requests.wait();
  }));
}

}  // namespace
}  // namespace arborlu::detail
