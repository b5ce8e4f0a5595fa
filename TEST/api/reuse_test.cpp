// One analysis for many values, and the same bits from the same calls.
#include <omp.h>

#include <cstdlib>
#include <future>

#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Reuse);

System identity_and_cycle(int n, double diagonal, double cycle) {
  System a{n};
  for (int i = 0; i < n; ++i) {
    a.add(i, i, diagonal);
    a.add(i, (i + 1) % n, cycle);
  }
  return a;
}

TEST_P(Reuse, TheLargeEntriesMoveToOneLongCycleAndBack) {
  constexpr int n = 5000;
  for (const arborlu_scalar scalar : {ARBORLU_DOUBLE, ARBORLU_COMPLEX_FLOAT}) {
    CheckedSolver solver = make_solver(scalar);
    ASSERT_TRUE(solver.loads_and_solves(identity_and_cycle(n, 1, 1e-12)));
    EXPECT_TRUE(solver.refactors_and_solves(identity_and_cycle(n, 1e-12, 1)));
    EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), 100 * n);
    EXPECT_TRUE(solver.refactors_and_solves(identity_and_cycle(n, 1, 1e-12)));
  }
}

TEST_P(Reuse, ThirtyInteriorPointSteps) {
  constexpr int variables = 400, constraints = 150, steps = 30;
  for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
    System a = saddle_point(variables, constraints, 1, symmetry);
    CheckedSolver solver = make_solver();
    ASSERT_TRUE(solver.loads_and_solves(a));
    Random noise(2);
    for (int step = 1; step <= steps; ++step) {
      Random limits(3);
      const double spread = 10.0 * step / steps;
      for (int i = 0; i < variables; ++i)
        a.entries[i].value = limits.decades(-spread, spread) * noise.decades(-1, 1);
      EXPECT_TRUE(solver.refactors_and_solves(a)) << "step " << step;
    }
  }
}

TEST_P(Reuse, TheScaleOfTheValuesChangesCompletely) {
  CheckedSolver solver = make_solver();
  const System a = saddle_point(60, 30, 1);
  ASSERT_TRUE(solver.loads_and_solves(a));
  for (int seed = 0; seed < 3; ++seed) EXPECT_TRUE(solver.refactors_and_solves(scaled(a, 200, 0, seed)));
}

TEST_P(Reuse, AnotherNumberOfColumnsAfterARefactorization) {
  const System a = convection(9, 9);
  CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.loads_and_solves(a));
  for (const int columns : {17, 1, 40, 3}) {
    ASSERT_TRUE(solver.gave(solver.refactor(scaled(a, 1, 1, columns))));
    EXPECT_TRUE(solver.solves(solver.right_hand_side(columns)));
  }
}

TEST_P(Reuse, ASecondFactorizationOfTheSameValuesDoesNotSearch) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const System& a :
         {saddle_point(200, 150, 1), saddle_point(200, 150, 1, ARBORLU_HERMITIAN), network_kkt(300, 1, 2, 1),
          random_dense(70, 1), laplacian(2, 1, 1, 0), laplacian(12, 12, 1, -3)}) {
      CheckedSolver solver = make_solver(scalar);
      ASSERT_TRUE(solver.loads_and_solves(a));
      const double searches = solver.statistic(ARBORLU_STAT_SEARCHES);
      EXPECT_TRUE(solver.refactors_and_solves(a));
      EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), searches)
          << "scalar " << scalar << ", order " << a.n;
    }
}

// A large grid, and many pairs of unknowns that make the diagonal weak. Only those need exchanges.
System weak_grid(double shift) {
  System a = laplacian(27, 27, 27, shift);
  for (int k = 0; k < 1000; ++k, a.n += 2) a.add_pair(a.n, a.n + 1, 1);
  return a;
}

// Two more unknowns with a zero diagonal. Their zeros in many rows make them the last to be eliminated.
System with_late_pair(System a) {
  for (int i = 0; i < a.n / 2; i += 10)
    for (const int last : {a.n, a.n + 1}) a.add_pair(last, i, 0);
  a.add_pair(a.n, a.n + 1, 1);
  a.n += 2;
  return a;
}

TEST_P(Reuse, AFirstSearchThatSkippedTheUpperFrontsIsRepeatedOnlyIfTheyNeedIt) {
  const auto searches_and_null_pivots = [](const System& a) {
    CheckedSolver solver = make_solver();
    EXPECT_TRUE(solver.loads_and_solves(a));
    EXPECT_TRUE(solver.refactors_and_solves(a));
    return std::pair(solver.statistic(ARBORLU_STAT_SEARCHES), solver.statistic(ARBORLU_STAT_NULL_PIVOTS));
  };
  EXPECT_EQ(searches_and_null_pivots(weak_grid(0.1)), std::pair(1.0, 0.0));
  EXPECT_EQ(searches_and_null_pivots(with_late_pair(weak_grid(0.1))), std::pair(2.0, 0.0));
  EXPECT_EQ(searches_and_null_pivots(weak_grid(0)), std::pair(2.0, 1.0));
}

// The solutions for 1 and for 17 columns.
Bytes solution_bits(CheckedSolver solver, const System& a) {
  solver.set(ARBORLU_OPTION_THREADS, 3);
  EXPECT_TRUE(solver.gave(solver.load(a)));
  Values x;
  for (const int columns : {1, 17}) {
    const Solution solution = solver.solve(solver.right_hand_side(columns));
    EXPECT_TRUE(solver.gave(solution.status));
    x.insert(x.end(), solution.x.begin(), solution.x.end());
  }
  return pack(x, ARBORLU_DOUBLE);
}

// A GPU queues a refactorization otherwise than a first one, and its tiles arrive in another order each time.
TEST_P(Reuse, RefactorizationsHaveTheBitsOfTheFirstFactorization) {
  for (const System& a : {convection(14, 14, 14), laplacian(150, 150, 1, 0.1, ARBORLU_POSITIVE_DEFINITE),
                          saddle_point(500, 300, 1, ARBORLU_SYMMETRIC)}) {
    CheckedSolver solver = make_solver();
    ASSERT_TRUE(solver.gave(solver.load(a)));
    const Values b = random_values(a.n, 1), first = solver.solve(b).x;
    System doubled = a;
    for (Entry& entry : doubled.entries) entry.value *= 2;
    for (int run = 0; run < 3; ++run) {
      ASSERT_TRUE(solver.refactors_and_solves(doubled));
      ASSERT_TRUE(solver.gave(solver.refactor(a)));
      EXPECT_TRUE(solver.solve(b).x == first) << "order " << a.n << ", run " << run;
    }
  }
}

TEST_P(Reuse, TwentyRunsGiveTheSameBits) {
  for (const System& a : {convection(13, 13, 13), saddle_point(400, 300, 1)}) {
    const Bytes first = solution_bits(make_solver(), a);
    for (int run = 1; run < 20; ++run) ASSERT_TRUE(solution_bits(make_solver(), a) == first) << "run " << run;
  }
}

TEST_P(Reuse, TwoSolversOnTwoThreadsDoNotDisturbEachOther) {
  const System a = convection(13, 13, 13), b = saddle_point(400, 300, 1);
  const Bytes a_alone = solution_bits(make_solver(), a), b_alone = solution_bits(make_solver(), b);
  auto other = std::async(std::launch::async, solution_bits, make_solver(), a);
  EXPECT_TRUE(solution_bits(make_solver(), b) == b_alone);
  EXPECT_TRUE(other.get() == a_alone);
}

TEST_P(Reuse, TheProcessIsLeftAsItWasFound) {
  const int threads = omp_get_max_threads();
  srandom(1);
  const long next = random();
  srandom(1);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  CheckedSolver solver = make_solver();
  solver.set(ARBORLU_OPTION_ORDERING, ARBORLU_ORDERING_METIS);
  solver.set(ARBORLU_OPTION_THREADS, threads + 1);
  const bool solved = solver.loads_and_solves(saddle_point(400, 300, 1));
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(solved);
  EXPECT_EQ(random(), next);
  EXPECT_EQ(omp_get_max_threads(), threads);
}

// Exits with 0 if asking for a GPU is a clear failure, after which the default takes the CPU.
[[noreturn]] void solve_with_no_visible_device() {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  const bool refused = solver.gave(solver.load(identity(3)), ARBORLU_DEVICE_FAILURE);
  solver.set(ARBORLU_OPTION_DEVICE, ARBORLU_DEVICE_AUTO);
  const bool solved = solver.loads_and_solves(convection(9, 9));
  std::_Exit(refused && solved && solver.statistic(ARBORLU_STAT_DEVICE) == double{ARBORLU_DEVICE_CPU} ? 0
                                                                                                      : 1);
}

TEST(Device, WithNoDriverOrNoDeviceTheDefaultIsTheCpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, in which CUDA has not started.
  EXPECT_EXIT(solve_with_no_visible_device(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_with_a_static_solver() {
  static CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  solver.set(ARBORLU_OPTION_TILE_SIZE, 6);
  const bool solved = solver.loads_and_solves(convection(9, 9, 9));
  std::exit(solved && solver.statistic(ARBORLU_STAT_DENSE_FACTORS) > 0 ? 0 : 1);
}

TEST(Device, AGpuSolverMayOutliveCudasLibraries) {
  if (!gpu_works()) GTEST_SKIP() << "no usable GPU";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_a_static_solver(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace arborlu::test
