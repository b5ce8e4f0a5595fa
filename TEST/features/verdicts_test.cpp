// The verdicts on systems and right-hand sides as real programs make them.
#include <cmath>

#include "features/subject.h"
#include "support/applications.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Verdicts);

using Inertia = std::array<std::int64_t, 3>;

Values point_load(int n, int place, double size = 1) {
  Values b(n);
  b[place] = size;
  return b;
}

void expect_inertia(const Subject& solver, const Inertia& expected) {
  Inertia found{};
  std::int64_t nullity = -1;
  EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), found.data())));
  EXPECT_EQ(found, expected);
  EXPECT_TRUE(solver.gave(arborlu_get_null_space(solver.handle(), ARBORLU_NO_TRANSPOSE, &nullity, nullptr)));
  EXPECT_EQ(nullity, expected[2]);
}

// A success whose residual is small beside b, which no multiple of a null vector could bring about.
testing::AssertionResult truly_solves(const Subject& solver, const Values& b, double share) {
  const Solution solution = solver.solve(b);
  if (auto result = solver.gave(solution.status); !result) return result;
  const double residual = relative_difference(multiply(solver.matrix(), solution.x), b);
  return residual <= share ? testing::AssertionSuccess()
                           : testing::AssertionFailure() << "the residual is " << residual;
}

TEST_P(Verdicts, HeatFromALocalSourceNeedsNoRepair) {
  for_each_subject(GetParam(), [](Subject& solver) {
    ASSERT_TRUE(solver.gave(solver.load(laplacian(1500, 1, 1, Value(1, 0.5)))));
    Values b = point_load(1500, 0);
    for (int step = 0; step < 6; ++step) {
      EXPECT_TRUE(truly_solves(solver, b, tolerance_of(solver.scalar))) << step;
      b = solver.solve(b).x;
    }
    EXPECT_EQ(b.back(), 0.0);
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 0);
  });
}

TEST_P(Verdicts, TheEndsOfTheRangeOfNumbersAreSolved) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.load(times(identity(2), 3))));
  EXPECT_TRUE(solver.solves({1, 1e-320}));
  EXPECT_TRUE(solver.gave(solver.solve({1e-320, 5e-324}).status));
  ASSERT_TRUE(solver.gave(solver.load(times(identity(2), 1e300))));
  EXPECT_TRUE(solver.gave(solver.solve({1e-300, 1e-300}).status, ARBORLU_INACCURATE));
  for (const double size : {2e307, 1e-305}) {
    ASSERT_TRUE(solver.gave(solver.load(times(laplacian(50, 1, 1, 2), size))));
    const Solution solution = solver.solve(Values(50, 2 * size));
    EXPECT_TRUE(solver.gave(solution.status));
    EXPECT_LE(relative_difference(solution.x, Values(50, 1)), 1e-14);
  }
}

TEST_P(Verdicts, ALightlyLoadedPartIsAsAccurateAsAlone) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    System part = laplacian(5, 5, 1, 1);
    const double diagonal = random.decades(-5, 0);
    for (Entry& entry : part.entries)
      entry.value = random.value().real() * (entry.row == entry.column ? diagonal : 1);
    Subject solver(ARBORLU_FLOAT, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(side_by_side(part, laplacian(12, 12, 1, 0.1)))));
    Values b = rounded(point_load(25 + 144, random.below(25), random.decades(-19, -4)), ARBORLU_FLOAT);
    b.back() = 1;
    Solution solution = solver.solve(b);
    EXPECT_TRUE(solver.gave(solution.status));
    b.resize(25);
    solution.x.resize(25);
    EXPECT_LE(relative_difference(multiply(part, solution.x), b), 1e-4 * largest(solution.x) / largest(b))
        << seed;
  }
}

TEST_P(Verdicts, ACavityWithFreePressureIsSolved) {
  for (const int cells : {9, 14, 20, 23, 31})
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
      const auto [a, b] = cavity(cells, symmetry);
      Subject solver(ARBORLU_DOUBLE, GetParam());
      solver.set(ARBORLU_OPTION_MIXED, cells % 2);
      ASSERT_TRUE(solver.gave(solver.load(a)));
      EXPECT_TRUE(truly_solves(solver, b, 1e-10)) << cells;
      EXPECT_TRUE(solver.gave(solver.solve(point_load(a.n, a.n - 1)).status, ARBORLU_SINGULAR)) << cells;
    }
}

// The null vector has no flux, so its rounding errors are all that the fluxes' rows and columns see of it.
TEST_P(Verdicts, AClosedReservoirTakesNoNetSourceWhateverItsContrast) {
  for (const auto& [scalar, contrast] :
       {std::pair(ARBORLU_DOUBLE, 1e3), {ARBORLU_DOUBLE, 1e6}, {ARBORLU_DOUBLE, 1e9}, {ARBORLU_FLOAT, 1e3}})
    for (int seed = 0; seed < 8; ++seed) {
      SCOPED_TRACE(testing::Message() << "contrast " << contrast << ", seed " << seed);
      constexpr int cells = 16, pressures = cells * cells;
      const System a = reservoir(cells, contrast, seed, seed % 2 == 0 ? ARBORLU_GENERAL : ARBORLU_SYMMETRIC);
      Subject solver(scalar, GetParam());
      ASSERT_TRUE(solver.gave(solver.load(a)));
      Values wells = point_load(a.n, a.n - 5);
      EXPECT_TRUE(solver.gave(solver.solve(wells).status, ARBORLU_SINGULAR));
      wells[a.n - pressures + 3] = -1;
      EXPECT_TRUE(solver.gave(solver.solve(wells).status));
      if (a.symmetry == ARBORLU_SYMMETRIC) expect_inertia(solver, {a.n - pressures, pressures - 1, 1});
    }
}

TEST_P(Verdicts, RepeatedConstraintsAddLittleFill) {
  const System a = repeated_constraints(30);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.analyse(a)));
  const double predicted = solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES);
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(truly_solves(solver, solver.right_hand_side(), 1e-10));
  expect_inertia(solver, {900, 450, 450});
  EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), 3 * predicted);
}

TEST_P(Verdicts, AnUngaugedCurlCurlIsSolvedInSinglePrecision) {
  for (int seed = 0; seed < 6; ++seed) {
    const auto [a, b] = curl_curl(7, 1e3, seed);
    Subject solver(ARBORLU_FLOAT, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(a)));
    // Refinement stops at 64 epsilon |A| |x|, which in the heavy rows is about 0.08 for an x near 1.
    EXPECT_TRUE(truly_solves(solver, b, 0.08)) << seed;
  }
}

TEST_P(Verdicts, ANeumannProblemWithANetSourceIsSingularWhateverItsCoefficient) {
  for (const double coefficient : {0.1, 0.37, 0.7, 1.0, 2.9})
    for_each_subject(GetParam(), [&](Subject& solver) {
      ASSERT_TRUE(solver.gave(solver.load(times(laplacian(7, 7, 6, 0), coefficient))));
      EXPECT_TRUE(solver.gave(solver.solve(Values(294, 1)).status, ARBORLU_SINGULAR)) << coefficient;
      Values dipole = point_load(294, 0);
      dipole.back() = -1;
      EXPECT_TRUE(truly_solves(solver, dipole, solver.accuracy())) << coefficient;
    });
}

// The right-hand sides of multigrid's coarse problem drift out of the range, faster if x has a large null
// vector. Rounding decides whether a null pivot is fixed, so the matrices are many.
TEST_P(Verdicts, ALittleInconsistencyPutsNoLargeNullVectorIntoX) {
  for (int seed = 0; seed < 24; ++seed) {
    const arborlu_operation operation = all_operations[seed % 3];
    const System floating = laplacian(5 + seed % 7, 8, 1, 0);
    System a = scaled(seed % 4 == 3 ? block_diagonal(floating, 2) : floating, 0.2, 0.2, seed);
    const Values phases = random_values(a.n, seed);
    for (Entry& entry : a.entries)
      entry.value *= seed % 2 == 0 ? 1 : phases[entry.row] / phases[entry.column];
    Subject solver(seed % 2 == 0 ? ARBORLU_DOUBLE : ARBORLU_COMPLEX_DOUBLE, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(a)));
    const auto size_of_x = [&](double share) {
      Values b = solver.right_hand_side(2, operation);
      for (int c = 0; c < 2; ++c) b[c * a.n + 3 + c] += share * a.n;
      const Solution solution = solver.solve(b, operation);
      EXPECT_TRUE(solver.gave(solution.status)) << seed;
      EXPECT_LT(relative_difference(multiply(solver.matrix(), solution.x, operation), b), 10 * share) << seed;
      return largest(solution.x);
    };
    EXPECT_LT(size_of_x(3e-11), 1e4) << seed;
    arborlu_set_real_option(solver.handle(), ARBORLU_REAL_OPTION_TOLERANCE, 1e-6);
    EXPECT_LT(size_of_x(3e-5), 1e4) << seed;
  }
}

TEST_P(Verdicts, APenaltyHidesNoFloatingPart) {
  for (const double penalty : {1e10, 1e30, 1e60})
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
      System a = block_diagonal(times(laplacian(8, 8, 1, 0, symmetry), 0.3), 2);
      a.add(0, 0, penalty);
      Values b(a.n, 1);
      b[0] += penalty;
      Subject solver(ARBORLU_DOUBLE, GetParam());
      ASSERT_TRUE(solver.gave(solver.load(declared(a, symmetry))));
      EXPECT_TRUE(solver.gave(solver.solve(b).status, ARBORLU_SINGULAR)) << penalty;
    }
}

// The scaling suits A, and leaves the penalised unknown huge in the transposed system.
TEST_P(Verdicts, APenaltyThatFollowsAFloatingPartDoesNotHideIt) {
  for (const double penalty : {1e20, 1e30, 1e40}) {
    System a = times(laplacian(30, 30, 1, 0), 0.3);
    a.add(a.n, a.n, penalty);
    a.add(3, a.n++, 1);
    Values b(a.n, 1);
    b.back() = std::sqrt(penalty);
    Subject solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(a)));
    EXPECT_TRUE(solver.gave(solver.solve(b, ARBORLU_TRANSPOSE).status, ARBORLU_SINGULAR)) << penalty;
  }
}

TEST_P(Verdicts, AFreeTrussHasItsRigidMotionsAndNoNegativeEigenvalue) {
  for (const auto& [x, y] : {std::pair(60, 2), {12, 12}, {4, 3}})
    for (int seed = 0; seed < 4; ++seed) {
      const System a = free_truss(x, y, seed);
      Subject solver(ARBORLU_DOUBLE, GetParam());
      solver.set(ARBORLU_OPTION_MIXED, seed % 2);
      ASSERT_TRUE(solver.gave(solver.load(a)));
      expect_inertia(solver, {a.n - 3, 0, 3});
      EXPECT_TRUE(solver.gave(solver.solve(point_load(a.n, 0)).status, ARBORLU_SINGULAR));
    }
}

TEST_P(Verdicts, AnAssignmentProblemHasOneRedundantConstraint) {
  for (const std::int64_t side : {3, 10, 25}) {
    Subject solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(assignment_kkt(static_cast<int>(side)))));
    expect_inertia(solver, {side * side, 2 * side - 1, 1});
  }
}

// Later steps may go without a probe, but must not take a singular matrix for one more regular step.
TEST_P(Verdicts, AnOptimizersInertiaIsRightAtEveryStep) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  const System truss = free_truss(10, 6, 1);
  for (bool is_first = true; const double shift : {1e-7, 2e-7, 1e-7, 0.0, 1e-7, -1e-7, -1e-11, 0.0}) {
    System a = truss;
    for (int i = 0; i < a.n; ++i) a.add(i, i, shift);
    ASSERT_TRUE(solver.gave(std::exchange(is_first, false) ? solver.load(a) : solver.refactor(a)));
    Inertia found{}, expected{a.n - 3, 0, 0};
    expected[shift > 0 ? 0 : shift < 0 ? 1 : 2] += 3;
    EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), found.data())));
    EXPECT_EQ(found, expected) << shift;
  }
}

TEST_P(Verdicts, GrowthAlongACycleIsRepaired) {
  for (const int intervals : {100, 3000}) {
    const System a = periodic_shooting(intervals);
    Subject solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(a)));
    for (const arborlu_operation operation : all_operations) {
      const Solution solution = solver.solve(multiply(a, Values(a.n, 1), operation), operation);
      EXPECT_TRUE(solver.gave(solution.status));
      EXPECT_LE(relative_difference(solution.x, Values(a.n, 1)), 1e-10);
    }
  }
}

TEST_P(Verdicts, ASwitchedCircuitSeldomSearches) {
  SwitchedCircuit circuit(20, 1);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.load(circuit.step().a)));
  for (int step = 0; step < 60; ++step) {
    const auto& [a, b] = circuit.step();
    ASSERT_TRUE(solver.gave(solver.refactor(a)));
    EXPECT_TRUE(solver.solves(b)) << step;
  }
  EXPECT_LE(solver.statistic(ARBORLU_STAT_SEARCHES), 6);
}

}  // namespace
}  // namespace arborlu::test
