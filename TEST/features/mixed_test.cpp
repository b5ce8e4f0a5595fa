// Single-precision factors under the double-precision contract.
#include "features/subject.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(MixedPrecision);

Subject mixed_solver(arborlu_device device, arborlu_scalar scalar = ARBORLU_DOUBLE) {
  Subject solver(scalar, device);
  solver.set(ARBORLU_OPTION_MIXED, 1);
  return solver;
}

TEST_P(MixedPrecision, ServesEachKindOfMatrixBeyondTheRangeOfAFloat) {
  for (const arborlu_scalar scalar : {ARBORLU_DOUBLE, ARBORLU_COMPLEX_DOUBLE})
    for (const auto& [name, a] : regular_matrices()) {
      SCOPED_TRACE(name);
      Subject solver = mixed_solver(GetParam(), scalar);
      for (const double size : {1.0, 1e-100}) {
        System rescaled = scaled(a, 1, 1, 1);
        for (Entry& entry : rescaled.entries) entry.value *= size;
        ASSERT_TRUE(solver.gave(solver.load(rescaled)));
        for (const arborlu_operation operation : all_operations) {
          Values b = solver.right_hand_side(3, operation);
          for (int i = 0; i < 2 * a.n; ++i) b[i] *= i < a.n ? 1e-100 : 0;
          EXPECT_TRUE(solver.solves(b, operation));
        }
        EXPECT_EQ(solver.statistic(ARBORLU_STAT_MIXED), 1);
      }
    }
}

TEST_P(MixedPrecision, HalvesTheFactors) {
  Subject mixed = mixed_solver(GetParam()), full(ARBORLU_DOUBLE, GetParam());
  for (Subject* solver : {&mixed, &full}) ASSERT_TRUE(solver->gave(solver->load(convection(12, 12, 12))));
  EXPECT_LE(mixed.statistic(ARBORLU_STAT_FACTOR_BYTES), 0.52 * full.statistic(ARBORLU_STAT_FACTOR_BYTES));
  EXPECT_TRUE(mixed.solves(mixed.right_hand_side()));
  EXPECT_EQ(mixed.statistic(ARBORLU_STAT_GMRES_ITERATIONS), 0);
}

// Many eigenvalues lie below the rounding level of a float, so that GMRES cannot make up for them.
System nearly_singular(arborlu_symmetry symmetry) {
  System a{400, {}, symmetry};
  Random random(1);
  for (int i = 0; i < a.n; i += 2) {
    a.add(i, i, 1);
    a.add_pair(i, i + 1, 1);
    a.add(i + 1, i + 1, 1 + random.decades(-14, -9));
  }
  return a;
}

TEST_P(MixedPrecision, ReturnsToDoubleWhereSingleFails) {
  for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC, ARBORLU_POSITIVE_DEFINITE}) {
    Subject solver = mixed_solver(GetParam());
    ASSERT_TRUE(solver.gave(solver.load(nearly_singular(symmetry))));
    EXPECT_TRUE(solver.solves(rounded(random_values(400, 1), ARBORLU_DOUBLE)));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_MIXED), 0) << symmetry;
    ASSERT_TRUE(solver.gave(solver.load(convection(5, 5))));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_MIXED), 1);
  }
}

TEST_P(MixedPrecision, GivesTheVerdictsOfDouble) {
  for (int side = 2; side < 12; ++side)
    for (const double decades : {0, 1}) {
      Subject mixed = mixed_solver(GetParam()), full(ARBORLU_DOUBLE, GetParam());
      for (Subject* solver : {&mixed, &full}) {
        ASSERT_TRUE(solver->gave(solver->load(scaled(laplacian(side, 3, 1, 0), decades, decades, side))));
        EXPECT_TRUE(solver->solves(solver->right_hand_side()));
      }
      Values point_source(3L * side);
      point_source[1] = 1;
      // Rounding makes the scaled matrix regular, and double precision may then find its solution.
      const arborlu_status expected = decades == 0 ? ARBORLU_SINGULAR : full.solve(point_source).status;
      EXPECT_TRUE(mixed.gave(mixed.solve(point_source).status, expected)) << side;
    }
  Subject solver = mixed_solver(GetParam());
  EXPECT_TRUE(solver.gave(solver.load(laplacian(5, 5, 1, -1e-9, ARBORLU_POSITIVE_DEFINITE)),
                          ARBORLU_NOT_POSITIVE_DEFINITE));
}

TEST_P(MixedPrecision, InertiaSeesEigenvaluesBelowSinglePrecision) {
  for (const double shift : {-1e-10, 1e-10, -0.01}) {
    Subject solver = mixed_solver(GetParam());
    ASSERT_TRUE(solver.gave(solver.load(laplacian(5, 5, 1, shift, ARBORLU_SYMMETRIC))));
    std::array<std::int64_t, 3> counts{};
    ASSERT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
    EXPECT_EQ(counts, (std::array<std::int64_t, 3>{shift < 0 ? 24 : 25, shift < 0 ? 1 : 0, 0})) << shift;
  }
}

}  // namespace
}  // namespace arborlu::test
