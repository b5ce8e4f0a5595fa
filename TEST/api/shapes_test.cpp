// Degenerate graphs.
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Shapes);

constexpr int million = 1000000;

TEST_P(Shapes, OrdersZeroAndOne) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC, ARBORLU_POSITIVE_DEFINITE})
      for (const int n : {0, 1})
        EXPECT_TRUE(make_solver(scalar).loads_and_solves(declared(identity(n), symmetry)));
}

TEST_P(Shapes, TheIdentityAndAPermutationMatrix) {
  Random random(1);
  const std::vector<int> rows = random.permutation(1000);
  for (const System& a : {identity(1000), permuted(identity(1000), rows, random.permutation(1000))}) {
    CheckedSolver solver = make_solver();
    EXPECT_TRUE(solver.loads_and_solves(a));
    EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), a.n);
  }
}

TEST_P(Shapes, AThousandDisconnectedBlocks) {
  for (const System& block : {convection(3, 2), saddle_point(4, 3, 1), random_weak(7, 3, 0, 1)})
    EXPECT_TRUE(make_solver().loads_and_solves(block_diagonal(block, 1000)));
}

TEST_P(Shapes, AnArrowDoesNotFill) {
  CheckedSolver solver = make_solver();
  EXPECT_TRUE(solver.loads_and_solves(arrow(100000, 2)));
  EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), 10 * solver.statistic(ARBORLU_STAT_ENTRIES));
}

TEST_P(Shapes, ANearTreeKktMatrixWithEqualWeightsAndDenseRows) {
  EXPECT_TRUE(make_solver().loads_and_solves(network_kkt(30000, 2, 0, 1)));
}

TEST_P(Shapes, ATridiagonalOfOrderAMillion) {
  EXPECT_TRUE(make_solver().loads_and_solves(convection(million)));
}

TEST_P(Shapes, ATridiagonalOfOrderAMillionInNaturalOrder) {
  CheckedSolver solver = make_solver();
  solver.set(ARBORLU_OPTION_ORDERING, ARBORLU_ORDERING_NATURAL);
  EXPECT_TRUE(solver.loads_and_solves(convection(million)));
}

TEST_P(Shapes, APermutedTriangularMatrixOfOrderAMillionDoesNotFill) {
  CheckedSolver solver = make_solver();
  EXPECT_TRUE(solver.loads_and_solves(permuted_triangular(million, 2, 1)));
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_SINGLETONS), million);
  EXPECT_LE(solver.statistic(ARBORLU_STAT_FACTOR_ENTRIES), solver.statistic(ARBORLU_STAT_ENTRIES));
}

TEST_P(Shapes, ADenseMatrix) {
  const System a = random_dense(500, 1);
  for (const arborlu_scalar scalar : all_scalars) EXPECT_TRUE(make_solver(scalar).loads_and_solves(a));
}

}  // namespace
}  // namespace arborlu::test
