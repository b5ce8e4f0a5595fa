// Memory limits, and sizes past 32 bits. The latter need about 30 GB, and run if ARBORLU_HUGE_TESTS is set.
#include <algorithm>

#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Memory);

std::int64_t predicted_bytes(CheckedSolver solver, const System& a) {
  EXPECT_TRUE(solver.gave(solver.analyse(a)));
  return static_cast<std::int64_t>(solver.statistic(ARBORLU_STAT_PREDICTED_BYTES));
}

TEST_P(Memory, ThePredictedNeedIsEnoughForAnyNumberOfColumns) {
  const System a = convection(16, 16, 16);
  const std::int64_t need = predicted_bytes(make_solver(), a);
  CheckedSolver solver = make_solver();
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, need);
  EXPECT_TRUE(solver.loads_and_solves(a));
  EXPECT_TRUE(solver.refactors_and_solves(a));
  EXPECT_TRUE(solver.solves(solver.right_hand_side(20)));
  EXPECT_LE(solver.statistic(ARBORLU_STAT_PEAK_BYTES), need);
  EXPECT_GE(solver.statistic(ARBORLU_STAT_PEAK_BYTES), solver.statistic(ARBORLU_STAT_FACTOR_BYTES));
}

TEST_P(Memory, ALowerLimitIsRefusedWithBothFiguresAndCanBeLifted) {
  const System a = convection(16, 16, 16);
  const std::int64_t need = predicted_bytes(make_solver(), a);
  // A GPU makes do with half: see the next test.
  for (const std::int64_t limit : {need / (GetParam() == ARBORLU_DEVICE_GPU ? 10 : 2), need / 100}) {
    CheckedSolver solver = make_solver();
    solver.set(ARBORLU_OPTION_MEMORY_LIMIT, limit);
    ASSERT_TRUE(solver.gave(solver.analyse(a)));
    const double peak = solver.statistic(ARBORLU_STAT_PEAK_BYTES);
    const arborlu_status status = arborlu_factor(solver.handle());
    EXPECT_TRUE(solver.gave(status, ARBORLU_OUT_OF_MEMORY, std::to_string(limit)));
    EXPECT_TRUE(solver.gave(status, ARBORLU_OUT_OF_MEMORY, std::to_string(need)));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_PEAK_BYTES), peak);
    solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
    EXPECT_TRUE(solver.refactors_and_solves(a));
  }
}

TEST_P(Memory, AGpuSpillsWhatDoesNotFitAndGivesTheSameBits) {
  if (GetParam() != ARBORLU_DEVICE_GPU) GTEST_SKIP() << "a CPU has nowhere to spill to";
  const System a = convection(24, 24, 24);
  for (const arborlu_scalar scalar : {ARBORLU_DOUBLE, ARBORLU_COMPLEX_FLOAT}) {
    CheckedSolver roomy = make_solver(scalar), tight = make_solver(scalar);
    ASSERT_TRUE(roomy.loads_and_solves(a));
    const auto limit = static_cast<std::int64_t>(roomy.statistic(ARBORLU_STAT_PEAK_BYTES) -
                                                 roomy.statistic(ARBORLU_STAT_FACTOR_BYTES) / 2);
    tight.set(ARBORLU_OPTION_COMPRESS, ARBORLU_NEVER);
    tight.set(ARBORLU_OPTION_MEMORY_LIMIT, limit);
    ASSERT_TRUE(tight.gave(tight.load(a)));
    for (const arborlu_operation operation : {ARBORLU_NO_TRANSPOSE, ARBORLU_TRANSPOSE, ARBORLU_TRANSPOSE}) {
      const Values b = roomy.right_hand_side(1, operation);
      const Solution solution = tight.solve(b, operation);
      EXPECT_TRUE(tight.accepts(solution, b, operation));
      EXPECT_TRUE(solution.x == roomy.solve(b, operation).x);
      ASSERT_TRUE(tight.gave(tight.refactor(a)));
    }
    EXPECT_TRUE(tight.solves(tight.right_hand_side(20)));
    EXPECT_EQ(roomy.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
    EXPECT_EQ(tight.statistic(ARBORLU_STAT_SPILLED_BYTES), tight.statistic(ARBORLU_STAT_FACTOR_BYTES));
    EXPECT_LE(tight.statistic(ARBORLU_STAT_PEAK_BYTES), limit);
  }
}

TEST_P(Memory, DelaysThatOutgrowTheLimitLeaveTheSolverUsable) {
  const System a = random_weak(600, 1, 0, 1);
  const auto unmatched = [] {
    CheckedSolver solver = make_solver();
    solver.set(ARBORLU_OPTION_MATCHING, ARBORLU_NEVER);
    return solver;
  };
  CheckedSolver solver = unmatched();
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, predicted_bytes(unmatched(), a));
  EXPECT_TRUE(solver.gave(solver.load(a), ARBORLU_OUT_OF_MEMORY));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
  EXPECT_TRUE(solver.refactors_and_solves(a));
}

// A GPU copies these in pieces, on several threads.
TEST_P(Memory, LongColumnsOfTheHostKeepTheirGaps) {
  if (GetParam() != ARBORLU_DEVICE_GPU) GTEST_SKIP() << "a CPU uses them where they lie";
  constexpr std::int64_t n = std::int64_t{64} * 9000, ld = n + 3, columns = 5;
  CheckedSolver solver = make_solver();
  solver.set(ARBORLU_OPTION_THREADS, 4);
  ASSERT_TRUE(solver.gave(solver.load(block_diagonal(laplacian(64, 1, 1, 4), n / 64))));
  for (const std::int64_t step : {n, ld}) {
    // Each row of A sums to 4.
    const auto exact = [&](std::int64_t e) { return e % step < n ? 1 + e / step * n + e % step / 64 : 0; };
    std::vector<double> x(step * columns);
    for (std::int64_t e = 0; e < step * columns; ++e) x[e] = 4.0 * static_cast<double>(exact(e));
    const arborlu_dense both{x.data(), columns, step, ARBORLU_HOST_MEMORY};
    ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &both, &both)));
    for (std::int64_t e = 0; e < step * columns; ++e)
      ASSERT_NEAR(x[e], static_cast<double>(exact(e)), 1e-6) << e;
  }
}

constexpr double two_to_31 = 0x1p31;

TEST_P(Memory, HugeFactorsFrom32BitInput) {
  if (!huge_tests()) GTEST_SKIP() << "ARBORLU_HUGE_TESTS is not set";
  CheckedSolver solver = make_solver(ARBORLU_FLOAT);
  EXPECT_TRUE(solver.loads_and_solves(convection(126, 126, 126)));
  EXPECT_GT(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), two_to_31);
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 0);
}

TEST_P(Memory, HugeRightHandSides) {
  if (!huge_tests()) GTEST_SKIP() << "ARBORLU_HUGE_TESTS is not set";
  constexpr std::int64_t n = 1 << 18, columns = 8200;
  static_assert(n * columns > two_to_31);
  CheckedSolver solver = make_solver(ARBORLU_FLOAT);
  ASSERT_TRUE(solver.gave(solver.load(block_diagonal(laplacian(8, 8, 1, 4), n / 64))));
  std::vector<float> x(n * columns);
  // Each row of A sums to 4.
  for (std::int64_t k = 0; k < columns; ++k) std::fill_n(x.begin() + k * n, n, static_cast<float>(4 * k));
  const arborlu_dense both{x.data(), columns, 0, ARBORLU_HOST_MEMORY};
  ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &both, &both)));
  for (std::int64_t k = 0; k < columns; ++k) {
    const auto wrong = [exact = static_cast<float>(k)](float value) {
      return !(std::abs(value - exact) < 0.25F);
    };
    ASSERT_EQ(std::count_if(x.begin() + k * n, x.begin() + (k + 1) * n, wrong), 0) << "column " << k;
  }
}

}  // namespace
}  // namespace arborlu::test
