// The inertia, the determinant, the null space, the pivots and a solve agree on the rank, whatever came
// before.
#include <algorithm>
#include <cmath>

#include "features/subject.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Rank);

System times(double factor, System a) {
  for (Entry& entry : a.entries) entry.value *= factor;
  return a;
}

System two_by_two(double first, double off, double second, arborlu_symmetry symmetry = ARBORLU_SYMMETRIC) {
  return {2, {{0, 0, first}, {0, 1, off}, {1, 0, off}, {1, 1, second}}, symmetry};
}

arborlu_status solve_for_a_point_source(const Subject& solver) {
  Values source(solver.matrix().n);
  source[0] = 1;
  return solver.solve(source).status;
}

int zero_pivots(const Subject& solver) {
  Argument pivots = solver.argument(Values(solver.matrix().n), solver.matrix().n);
  EXPECT_TRUE(solver.gave(
      arborlu_get_pivots(solver.handle(), nullptr, nullptr, nullptr, nullptr, (&pivots)->values)));
  const Values found = pivots.result();
  return static_cast<int>(std::count(found.begin(), found.end(), Value(0)));
}

// Each reading may repair the factors for the others, so `first` says which goes first.
void expect_inertia(const Subject& solver, std::array<std::int64_t, 3> expected, int first = 0) {
  std::array<std::int64_t, 3> counts{};
  std::array<double, 3> determinant{};
  const std::array<std::function<void()>, 4> readings{
      [&] {
        EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
        EXPECT_EQ(counts, expected);
      },
      [&] {
        EXPECT_TRUE(
            solver.gave(arborlu_get_determinant(solver.handle(), determinant.data(), &determinant[2])));
        EXPECT_EQ(determinant[0], expected[2] > 0 ? 0 : expected[1] % 2 == 0 ? 1 : -1);
      },
      [&] {
        EXPECT_TRUE(solver.gave(
            arborlu_get_null_space(solver.handle(), ARBORLU_NO_TRANSPOSE, counts.data(), nullptr)));
        EXPECT_EQ(counts[0], expected[2]);
      },
      [&] { EXPECT_EQ(zero_pivots(solver), expected[2]); }};
  for (std::size_t k = 0; k < readings.size(); ++k) readings[(first + k) % readings.size()]();
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_NULL_PIVOTS), expected[2]);
}

TEST_P(Rank, OfRoundedMultiplesOfANeumannLaplacian) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  for (int j = 1; j < 100; ++j) {
    const int k = 3 + j % 5;
    ASSERT_TRUE(solver.gave(solver.load(times(j / 10.0, laplacian(k, k, 1, 0)))));
    std::int64_t nullity = 0;
    EXPECT_TRUE(
        solver.gave(arborlu_get_null_space(solver.handle(), ARBORLU_NO_TRANSPOSE, &nullity, nullptr)));
    EXPECT_EQ(nullity, 1) << j;
  }
}

TEST_P(Rank, IsNotHiddenByTheScalingOfEarlierValues) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const int k = 2 + seed % 7;
    ASSERT_TRUE(solver.gave(solver.load(laplacian(k, k, 1, 1, ARBORLU_SYMMETRIC))));
    ASSERT_TRUE(solver.gave(
        solver.refactor(times(Random(seed).decades(2, 8), laplacian(k, k, 1, 0, ARBORLU_SYMMETRIC)))));
    if (seed % 3 == 0) expect_inertia(solver, {k * k - 1, 0, 1}, seed);
    EXPECT_TRUE(solver.gave(solve_for_a_point_source(solver), ARBORLU_SINGULAR));
  }
}

TEST_P(Rank, SmallPivotsOfARegularMatrixAreNotNull) {
  constexpr int blocks = 5000;
  for (const arborlu_symmetry symmetry : {ARBORLU_SYMMETRIC, ARBORLU_POSITIVE_DEFINITE}) {
    Subject solver(ARBORLU_FLOAT, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(block_diagonal(two_by_two(1, 1, 1.00015, symmetry), blocks))));
    ASSERT_EQ(solver.statistic(ARBORLU_STAT_NULL_PIVOTS), blocks);
    expect_inertia(solver, {2 * blocks, 0, 0});
  }
}

TEST_P(Rank, ANullPivotOfEarlierValuesIsForgotten) {
  for (int first = 0; first < 4; ++first) {
    Subject solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(two_by_two(1, 1, 1))));
    expect_inertia(solver, {1, 0, 1}, first);
    ASSERT_TRUE(solver.gave(solver.refactor(times(1e-15, two_by_two(2, 1, 2)))));
    expect_inertia(solver, {2, 0, 0}, first);
  }
}

// [H B^T; B 0]. B's last row is a combination of the first three, and a diagonal keeps the others
// independent.
System deficient_kkt(int n, int m, int seed) {
  Random random(seed);
  System a{n + m, {}, ARBORLU_SYMMETRIC};
  for (int j = 0; j < n; ++j) {
    a.add(j, j, random.decades(-4, 0));
    std::vector<int> column(m);
    for (int i = 0; i < m - 1; ++i)
      column[i] = i == j ? 1 : j > i && random.below(5) == 0 ? random.below(7) - 3 : 0;
    column[m - 1] = column[0] + column[1] - column[2];
    for (int i = 0; i < m; ++i)
      if (column[i] != 0) a.add_pair(n + i, j, column[i]);
  }
  return a;
}

TEST_P(Rank, OfKktMatricesWithADependentConstraint) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const arborlu_status status = solver.load(deficient_kkt(40, 15, seed));
    ASSERT_TRUE(solver.gave(status));
    expect_inertia(solver, {40, 14, 1}, seed);
  }
}

TEST_P(Rank, ADefiniteMatrixStaysSoUnderTheScalingOfEarlierValues) {
  const System a = laplacian(5, 5, 1, 1, ARBORLU_POSITIVE_DEFINITE);
  for (const double factor : {1e-25, 1e25}) {
    Subject solver(ARBORLU_FLOAT, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(times(factor, a))));
    ASSERT_TRUE(solver.gave(solver.refactor(times(1 / factor, a))));
    EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  }
}

TEST_P(Rank, ATriangularMatrixWhoseInverseOverflowsIsRegular) {
  System a = identity(1200);
  for (int i = 1; i < a.n; ++i) a.add(i - 1, i, -2);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.load(a)));
  std::array<double, 3> found{};
  ASSERT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), found.data(), &found[2])));
  EXPECT_EQ(found, (std::array<double, 3>{1, 0, 0}));
}

TEST_P(Rank, TheSmallestTilesKeepPairsOfPivotsTogether) {
  System a{12, {}, ARBORLU_SYMMETRIC};
  for (const auto& [i, j, value] : random_dense(a.n, 1).entries)
    if (i < j) a.add_pair(i, j, value);
  for (const int tile : {1, 2, 3}) {
    Subject solver(ARBORLU_DOUBLE, GetParam());
    solver.set(ARBORLU_OPTION_TILE_SIZE, tile);
    ASSERT_TRUE(solver.gave(solver.load(a)));
    EXPECT_TRUE(solver.solves(solver.right_hand_side()));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 1);
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_GMRES_ITERATIONS), 0);
  }
}

}  // namespace
}  // namespace arborlu::test
