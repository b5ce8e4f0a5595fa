// Singular systems are said to be so, and leave the solver usable.
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Singular);

TEST_P(Singular, AnEmptyRowOrColumnIsNamed) {
  for (const bool row : {true, false}) {
    System a = convection(5, 5);
    std::erase_if(a.entries, [&](const Entry& entry) { return (row ? entry.row : entry.column) == 13; });
    CheckedSolver solver = make_solver();
    EXPECT_TRUE(solver.gave(solver.load(a, {ARBORLU_CSR, ARBORLU_INT32, 1}), ARBORLU_SINGULAR,
                            row ? "row 14" : "column 14"));
    EXPECT_TRUE(solver.gave(solver.solve(Values(a.n)).status, ARBORLU_SINGULAR));
    EXPECT_TRUE(solver.loads_and_solves(convection(5, 5)));
  }
}

TEST_P(Singular, ARowOfExplicitZerosMayComeAndGo) {
  for (const System& good : {convection(5, 5), permuted_triangular(25, 2, 1)}) {
    System bad = good;
    for (Entry& entry : bad.entries) entry.value *= entry.row == 13 ? 0 : 1;
    CheckedSolver solver = make_solver();
    EXPECT_TRUE(solver.gave(solver.load(bad), ARBORLU_SINGULAR, "row 13"));
    EXPECT_TRUE(solver.refactors_and_solves(good));
    EXPECT_TRUE(solver.gave(solver.refactor(bad), ARBORLU_SINGULAR, "row 13"));
    EXPECT_TRUE(solver.refactors_and_solves(good));
  }
}

TEST_P(Singular, AMatrixWithNoEntries) {
  CheckedSolver solver = make_solver();
  EXPECT_TRUE(solver.gave(solver.load({3}), ARBORLU_SINGULAR));
}

TEST_P(Singular, AMatrixOfOnesIsSolvedOnlyWhereConsistent) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC}) {
      CheckedSolver solver = make_solver(scalar);
      ASSERT_TRUE(solver.gave(solver.load({2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}, symmetry})));
      EXPECT_TRUE(solver.gave(solver.solve({1, 2}).status, ARBORLU_SINGULAR));
      EXPECT_EQ(solver.statistic(ARBORLU_STAT_NULL_PIVOTS), 1);
      EXPECT_TRUE(solver.solves({3, 3}));
      EXPECT_TRUE(solver.gave(solver.solve({3, 3, 1, 2}).status, ARBORLU_SINGULAR));
      EXPECT_TRUE(solver.loads_and_solves(convection(2)));
    }
}

TEST_P(Singular, ANeumannLaplacianIsSolvedOnlyWhereConsistent) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const System& a :
         {laplacian(500, 1, 1, 0), laplacian(40, 40, 1, 0), laplacian(9, 9, 9, 0, ARBORLU_SYMMETRIC)}) {
      SCOPED_TRACE(a.n);
      CheckedSolver solver = make_solver(scalar);
      EXPECT_TRUE(solver.loads_and_solves(a));
      Values source(a.n);
      source[a.n / 3] = 1;
      EXPECT_TRUE(solver.gave(solver.solve(source).status, ARBORLU_SINGULAR));
      EXPECT_TRUE(solver.gave(solver.solve(Values(a.n, 1)).status, ARBORLU_SINGULAR));
      source[a.n / 2] = -1;
      EXPECT_TRUE(solver.solves(source));
    }
}

// Scaling rounds the entries, so these matrices are regular, but only by rounding errors.
TEST_P(Singular, ARoundedNeumannLaplacianIsSingularToo) {
  for (int seed = 0; seed < 60; ++seed) {
    CheckedSolver solver = make_solver();
    const System a = scaled(laplacian(2 + seed % 10, 3, 1, 0), 1, 1, seed);
    EXPECT_TRUE(solver.loads_and_solves(a));
    Values source(a.n);
    source[1] = 1;
    EXPECT_TRUE(solver.gave(solver.solve(source).status, ARBORLU_SINGULAR)) << seed;
  }
}

TEST_P(Singular, TheReturnedXIsANullVectorForInverseIteration) {
  CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.gave(solver.load(laplacian(12, 12, 1, 0))));
  const Solution solution = solver.solve(Values(144, 1));
  ASSERT_TRUE(solver.gave(solution.status, ARBORLU_SINGULAR));
  EXPECT_NE(solution.x[0], 0.0);
  EXPECT_LE(relative_difference(solution.x, Values(144, solution.x[0])), 1e-10);
}

TEST_P(Singular, AnIllConditionedMatrixIsNotSingular) {
  CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.gave(solver.load(laplacian(20, 20, 1, 1e-12))));
  EXPECT_TRUE(solver.solves(Values(400, 1)));
}

}  // namespace
}  // namespace arborlu::test
