// Symmetric, Hermitian and positive definite input, and inertia.
#include <algorithm>

#include "api/dense.h"
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Symmetric);

using Inertia = std::array<std::int64_t, 3>;

Inertia inertia_of(const CheckedSolver& solver) {
  Inertia counts{};
  EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
  return counts;
}

TEST_P(Symmetric, EitherTriangleOrBoth) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const System& a : {saddle_point(40, 25, 1, ARBORLU_SYMMETRIC),
                            saddle_point(40, 25, 2, ARBORLU_HERMITIAN), positive_definite(4, 4, 4, 3)})
      for (const Layout layout : {Layout{ARBORLU_CSR, ARBORLU_INT32, 0, Part::upper},
                                  {ARBORLU_CSC, ARBORLU_INT64, 1, Part::lower},
                                  {ARBORLU_TRIPLETS, ARBORLU_INT32, 0, Part::both}}) {
        CheckedSolver solver = make_solver(scalar);
        ASSERT_TRUE(solver.loads_and_solves(shuffled(a, 1), layout));
        EXPECT_EQ(solver.statistic(ARBORLU_STAT_ENTRIES), a.entries.size());
        ASSERT_TRUE(solver.gave(solver.refactor(shuffled(scaled(a, 1, 1, 1), 1))));
        for (const arborlu_operation operation : all_operations)
          EXPECT_TRUE(solver.solves(solver.right_hand_side(2, operation), operation));
      }
}

TEST_P(Symmetric, TrianglesMayDifferOnlyByRounding) {
  System a = laplacian(6, 6, 1, 1, ARBORLU_SYMMETRIC);
  a.entries[0].value = 1e-17;
  a.entries[1].value = -1e-17;
  a.entries[2].value *= 1 + 1e-15;
  CheckedSolver solver = make_solver();
  EXPECT_TRUE(solver.loads_and_solves(scaled(a, 30, 0, 1)));
  EXPECT_TRUE(solver.loads_and_solves(a));
  a.entries[2].value *= 1.001;
  EXPECT_TRUE(solver.gave(solver.refactor(a), ARBORLU_INVALID_INPUT, "(2, 1) and (1, 2) disagree"));
}

TEST_P(Symmetric, AHermitianDiagonalMustBeReal) {
  CheckedSolver solver = make_solver(ARBORLU_COMPLEX_DOUBLE);
  const arborlu_status status = solver.load(laplacian(3, 3, 1, {1, 1}, ARBORLU_HERMITIAN),
                                            {ARBORLU_CSR, ARBORLU_INT32, 0, Part::lower});
  EXPECT_TRUE(solver.gave(status, ARBORLU_INVALID_INPUT, "row 0 is not real"));
}

TEST_P(Symmetric, AnIndefiniteMatrixIsNotPositiveDefinite) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const int tile : {0, 8}) {
      CheckedSolver solver = make_solver(scalar);
      solver.set(ARBORLU_OPTION_TILE_SIZE, tile);
      const arborlu_status status = solver.load(laplacian(7, 7, 7, -0.01, ARBORLU_POSITIVE_DEFINITE));
      EXPECT_TRUE(solver.gave(status, ARBORLU_NOT_POSITIVE_DEFINITE));
      EXPECT_TRUE(solver.refactors_and_solves(laplacian(7, 7, 7, 0.01, ARBORLU_POSITIVE_DEFINITE)));
      EXPECT_EQ(inertia_of(solver), (Inertia{343, 0, 0}));
    }
}

TEST_P(Symmetric, ASaddlePointsInertiaDoesNotDependOnScalingOrMatching) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const arborlu_choice matching : {ARBORLU_AUTO, ARBORLU_NEVER, ARBORLU_ALWAYS}) {
      CheckedSolver solver = make_solver(scalar);
      solver.set(ARBORLU_OPTION_MATCHING, matching);
      const System a =
          scaled(saddle_point(150, 90, 1, ARBORLU_HERMITIAN), is_single_scalar(scalar) ? 2 : 20, 0, 1);
      ASSERT_TRUE(solver.gave(solver.load(a)));
      EXPECT_EQ(inertia_of(solver), (Inertia{150, 90, 0}))
          << "scalar " << scalar << ", matching " << matching;
    }
}

TEST_P(Symmetric, InertiaOfAnExchangeAndOfASingularMatrix) {
  for (const arborlu_scalar scalar : all_scalars) {
    CheckedSolver solver = make_solver(scalar);
    ASSERT_TRUE(solver.loads_and_solves({2, {{0, 1, 1}, {1, 0, 1}}, ARBORLU_HERMITIAN}));
    EXPECT_EQ(inertia_of(solver), (Inertia{1, 1, 0}));
    ASSERT_TRUE(solver.loads_and_solves(laplacian(2, 1, 1, 0, ARBORLU_HERMITIAN)));
    EXPECT_EQ(inertia_of(solver), (Inertia{1, 0, 1}));
  }
}

TEST_P(Symmetric, InertiaAgreesWithDenseEigenvalues) {
  for (int seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const int variables = 10 + random.below(70);
    System a = saddle_point(variables, random.below(variables), seed, ARBORLU_HERMITIAN);
    for (int i = 0; i < variables; ++i) a.entries[i].value = random.value().real() * random.decades(-3, 1);
    CheckedSolver solver = make_solver(seed % 2 == 0 ? ARBORLU_DOUBLE : ARBORLU_COMPLEX_DOUBLE);
    solver.set(ARBORLU_OPTION_TILE_SIZE, seed % 3 == 0 ? 8 : 0);
    ASSERT_TRUE(solver.gave(solver.load(a)));
    const std::vector<double> spectrum = eigenvalues(solver.matrix());
    const std::int64_t negative =
        std::count_if(spectrum.begin(), spectrum.end(), [](double x) { return x < 0; });
    EXPECT_EQ(inertia_of(solver), (Inertia{a.n - negative, negative, 0})) << "seed " << seed;
  }
}

TEST_P(Symmetric, OnlyHermitianMatricesHaveInertia) {
  for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
    CheckedSolver solver = make_solver(ARBORLU_COMPLEX_DOUBLE);
    ASSERT_TRUE(solver.loads_and_solves(laplacian(3, 3, 1, {1, 1}, symmetry)));
    Inertia counts{};
    EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data()), ARBORLU_INVALID_INPUT));
  }
}

}  // namespace
}  // namespace arborlu::test
