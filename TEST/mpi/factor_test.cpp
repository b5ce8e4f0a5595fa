// Shared fronts: their factorization, search and solves, and the dry run.
#include <algorithm>
#include <numeric>
#include <utility>

#include "mpi/grid_solver.h"
#include "mpi/hooks.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(SharedFronts);

// Calls check(solver, a) for each system on each shape. The scalars take turns.
template <class Check>
void on_each_shape(const std::vector<System>& systems, arborlu_device device, Check check) {
  int turn = rank_count();
  for (const arborlu_grid& shape : shapes()) {
    for (std::size_t k = 0; k < systems.size(); ++k) {
      const arborlu_scalar scalar = all_scalars.at((turn + k) % all_scalars.size());
      SCOPED_TRACE(testing::Message() << "system " << k << ", scalar " << scalar << ", " << shape.rows
                                      << " x " << shape.columns << " x " << shape.layers);
      GridSolver solver({scalar, shape}, device);
      check(solver, systems[k]);
    }
    ++turn;
  }
}

void expect_inverse(const GridSolver& solver) {
  EXPECT_TRUE(solver.inverts(1, ARBORLU_NO_TRANSPOSE));
  EXPECT_TRUE(solver.inverts(3, ARBORLU_TRANSPOSE));
  EXPECT_TRUE(solver.inverts(9, ARBORLU_CONJUGATE_TRANSPOSE));
  for (const arborlu_share& share : solver.shares()) EXPECT_EQ(share.sent_bytes > 0, rank_count() > 1);
}

// Dense, with a zero diagonal: every pivot needs a search, and a symmetric one a partner.
System hollow(int n, arborlu_symmetry symmetry) {
  Random random(n);
  System a{n, {}, symmetry};
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j) a.add_pair(i, j, random.value());
  return a;
}

TEST_P(SharedFronts, ReplayNeedsNoRepair) {
  on_each_shape(
      {convection(6, 6, 5), positive_definite(6, 5, 5, 1), laplacian(6, 5, 5, {1, 0.5}, ARBORLU_SYMMETRIC),
       laplacian(6, 5, 5, -13, ARBORLU_HERMITIAN), random_dominant(90, 3, 2)},
      GetParam(), [](GridSolver& solver, const System& a) {
        EXPECT_TRUE(solver.gave(solver.load(a)));
        expect_inverse(solver);
        EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 0);
      });
}

TEST_P(SharedFronts, OneSearchGivesAnOrderThatIsReplayed) {
  on_each_shape({saddle_point(90, 60, 1), saddle_point(90, 60, 2, ARBORLU_HERMITIAN),
                 saddle_point(90, 60, 3, ARBORLU_SYMMETRIC), random_weak(90, 3, 0, 4),
                 hollow(70, ARBORLU_GENERAL), hollow(70, ARBORLU_HERMITIAN), hollow(50, ARBORLU_SYMMETRIC)},
                GetParam(), [](GridSolver& solver, const System& a) {
                  solver.set(ARBORLU_OPTION_MATCHING, ARBORLU_NEVER);
                  EXPECT_TRUE(solver.gave(solver.load(a)));
                  expect_inverse(solver);
                  EXPECT_TRUE(solver.gave(solver.refactor(a)));
                  EXPECT_TRUE(solver.solves(2));
                  EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 1);
                });
}

// Only a process row or column of four ranks or more has some that pass panels on.
TEST_P(SharedFronts, LongRowsAndColumnsOfRanksPassPanelsOn) {
  const int ranks = rank_count(), half = ranks % 2 == 0 ? ranks / 2 : ranks;
  for (const arborlu_grid shape : {arborlu_grid{1, ranks, 1}, {ranks, 1, 1}, {half, ranks / half, 1}}) {
    for (const System& a : {random_dense(70, 2), hollow(70, ARBORLU_HERMITIAN)}) {
      GridSolver solver({ARBORLU_COMPLEX_DOUBLE, shape}, GetParam());
      EXPECT_TRUE(solver.gave(solver.load(a)));
      expect_inverse(solver);
    }
  }
}

TEST_P(SharedFronts, InertiaCountsEveryRanksPivots) {
  const System a = saddle_point(80, 50, 5, ARBORLU_HERMITIAN);
  on_each_shape({a}, GetParam(), [](GridSolver& solver, const System& system) {
    std::array<std::int64_t, 3> counts{};
    EXPECT_TRUE(solver.gave(solver.load(system)));
    EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
    EXPECT_EQ(counts, (std::array<std::int64_t, 3>{80, 50, 0}));
  });
}

TEST_P(SharedFronts, SingularSystemsAreSolvedOnlyIfConsistent) {
  for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
    GridSolver solver({}, GetParam());
    EXPECT_TRUE(solver.loads_and_solves(laplacian(9, 8, 1, 0, symmetry)));
    Values point_source(72);
    point_source[5] = 1;
    EXPECT_TRUE(solver.gave(solver.solve(point_source).status, ARBORLU_SINGULAR, "column 0"));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_NULL_PIVOTS), 1);
  }
}

TEST_P(SharedFronts, AFailedCholeskyIsNoticedByAll) {
  System a = laplacian(8, 8, 1, 1, ARBORLU_POSITIVE_DEFINITE);
  a.add(0, 0, -100);
  GridSolver solver({}, GetParam());
  EXPECT_TRUE(solver.gave(solver.load(a), ARBORLU_NOT_POSITIVE_DEFINITE));
}

TEST_P(SharedFronts, DegenerateGraphsAreSolved) {
  Random random(1);
  const std::vector<System> systems{identity(0),
                                    identity(1),
                                    identity(40),
                                    permuted(identity(40), random.permutation(40), random.permutation(40)),
                                    block_diagonal(convection(2, 2), 1000),
                                    arrow(400, 2),
                                    convection(3000),
                                    permuted_triangular(3000, 3, 1),
                                    random_dense(60, 2)};
  for (const int tile : {0, small_tile}) {
    GridSolver solver({.tile = tile}, GetParam());
    for (const System& a : systems) EXPECT_TRUE(solver.loads_and_solves(a)) << a.n << " rows, tile " << tile;
    solver.set(ARBORLU_OPTION_ORDERING, ARBORLU_ORDERING_NATURAL);
    EXPECT_TRUE(solver.loads_and_solves(convection(3000)));
  }
}

TEST_P(SharedFronts, RunsRepeatBitForBit) {
  const System a = saddle_point(70, 40, 6);
  Values first;
  for (int run = 0; run < (huge_tests() ? 20 : 3); ++run) {
    GridSolver solver({}, GetParam());
    EXPECT_TRUE(solver.gave(solver.load(a)));
    const Values x = solver.solve(solver.right_hand_side(17)).x;
    if (run == 0) first = x;
    EXPECT_EQ(x, first);
  }
}

// A solve takes such a tile in several blocks, of which the last is short.
TEST_P(SharedFronts, WideTilesAreSolvedWith) {
  for (const arborlu_scalar scalar : all_scalars) {
    GridSolver solver({.scalar = scalar, .tile = 38}, GetParam());
    EXPECT_TRUE(solver.gave(solver.load(random_dominant(230, 40, 2))));
    for (const int columns : {1, 3, 9})
      for (const arborlu_operation operation : {ARBORLU_NO_TRANSPOSE, ARBORLU_TRANSPOSE})
        EXPECT_TRUE(solver.inverts(columns, operation));
  }
}

// Solving for its columns would send at least as much as condensing that many does.
TEST_P(SharedFronts, TheSchurComplementNeedsNoSolves) {
  const int side = 40;
  std::vector<int> edge(side);
  std::iota(edge.begin(), edge.end(), 0);
  GridSolver solver({.split = Split::all_on_first}, GetParam());
  ASSERT_TRUE(solver.gave(arborlu_set_schur_unknowns(solver.handle(), side, edge.data(), ARBORLU_INT32, 0)));
  ASSERT_TRUE(solver.gave(solver.load(convection(side, side))));
  std::vector<double> complement(std::size_t{side} * side), ones(complement.size() * side, 1);
  const arborlu_dense s{complement.data(), side, 0, ARBORLU_HOST_MEMORY},
      b{ones.data(), side, 0, ARBORLU_HOST_MEMORY};
  const auto sent_by_all = [] {
    MPI_Allreduce(MPI_IN_PLACE, &sent_bytes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return std::exchange(sent_bytes, 0);
  };
  sent_by_all();
  EXPECT_TRUE(solver.gave(arborlu_get_schur(solver.handle(), &s)));
  const long for_complement = sent_by_all();
  EXPECT_TRUE(solver.gave(arborlu_condense(solver.handle(), ARBORLU_NO_TRANSPOSE, &b, &s)));
  EXPECT_LE(2 * for_complement, sent_by_all());
}

TEST(DryRun, ARanksMemoryFallsWithMoreRanksAndGrowsWithMoreColumns) {
  if (own_rank() != 0) return;
  CheckedSolver alone(ARBORLU_DOUBLE, ARBORLU_DEVICE_CPU);
  alone.set(ARBORLU_OPTION_THREADS, 1);
  ASSERT_TRUE(alone.gave(alone.analyse(convection(200, 200))));
  const auto most_beyond_first = [&](int ranks, int columns) {
    arborlu_grid shape{};
    std::vector<arborlu_share> shares(ranks);
    std::vector<double> bytes(ranks);
    EXPECT_TRUE(alone.gave(
        arborlu_predict_memory(alone.handle(), ranks, &shape, columns, shares.data(), bytes.data())));
    for (int r = 0; r < ranks; ++r) EXPECT_GT(bytes[r], shares[r].peak_bytes);
    return *std::max_element(bytes.begin() + 1, bytes.end());
  };
  EXPECT_LT(most_beyond_first(8, 1), 0.5 * most_beyond_first(2, 1));
  EXPECT_GT(most_beyond_first(2, 8), most_beyond_first(2, 1) + 7 * 8 * 200 * 200);
  arborlu_grid shape{};
  arborlu_share share{};
  EXPECT_TRUE(alone.gave(arborlu_predict_memory(alone.handle(), 1, &shape, -1, &share, nullptr),
                         ARBORLU_INVALID_INPUT, "columns"));
}

// With the tiles that users get.
void expect_the_predicted_shares(const System& a, arborlu_device device, bool mixed) {
  CheckedSolver alone(ARBORLU_DOUBLE, device);
  alone.set(ARBORLU_OPTION_MIXED, mixed ? 1 : 0);
  alone.set(ARBORLU_OPTION_THREADS, 1);
  EXPECT_TRUE(alone.gave(alone.analyse(a)));
  const double mean = alone.statistic(ARBORLU_STAT_FACTOR_BYTES) / rank_count();
  arborlu_grid shape = shapes().back();
  std::vector<arborlu_share> predicted(rank_count());
  EXPECT_TRUE(alone.gave(arborlu_predict_shares(alone.handle(), rank_count(), &shape, predicted.data())));
  const arborlu_share& own = predicted[own_rank()];

  GridSolver solver({.shape = shape, .tile = 0}, device);
  solver.set(ARBORLU_OPTION_MIXED, mixed ? 1 : 0);
  solver.set(ARBORLU_OPTION_THREADS, 1);
  EXPECT_TRUE(solver.gave(solver.analyse(a)));
  sent_bytes = 0;
  EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_EQ(sent_bytes, own.sent_bytes);
  EXPECT_TRUE(solver.solves());
  EXPECT_NEAR(solver.statistic(ARBORLU_STAT_PEAK_BYTES), own.peak_bytes, 0.15 * own.peak_bytes);
  EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_BYTES), 1.5 * mean);
  EXPECT_TRUE(solver.solves(3, ARBORLU_TRANSPOSE));
}

TEST_P(SharedFronts, TheFactorsAreDividedAsTheDryRunSays) {
  expect_the_predicted_shares(convection(22, 22, 22), GetParam(), false);
}

TEST_P(SharedFronts, SoAreFactorsInMixedPrecision) {
  expect_the_predicted_shares(convection(22, 22, 22), GetParam(), true);
}

}  // namespace
}  // namespace arborlu::test
