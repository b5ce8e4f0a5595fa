// The Schur complement and its two solves, against dense LAPACK.
#include <algorithm>
#include <cmath>

#include "features/subject.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Schur);

using List = std::vector<int>;

arborlu_status keep(const Subject& solver, const List& kept, int base = 0) {
  return arborlu_set_schur_unknowns(solver.handle(), static_cast<std::int64_t>(kept.size()), kept.data(),
                                    ARBORLU_INT32, base);
}

Solution schur_by(const Subject& solver, int m) {
  Argument s = solver.argument(Values(static_cast<std::size_t>(m) * m), m);
  const arborlu_status status = arborlu_get_schur(solver.handle(), &s);
  return {status, s.result()};
}

System as_system(const Values& columns, int m) {
  System s{m};
  for (int e = 0; e < m * m; ++e) s.add(e % m, e / m, columns[e]);
  return s;
}

// S is the inverse of block 2 of the inverse of A.
Values dense_schur(const System& a, const List& kept) {
  const Values inverse = solve_dense(a, identity_values(a.n), ARBORLU_NO_TRANSPOSE);
  const int m = static_cast<int>(kept.size());
  Values block;
  for (const int j : kept)
    for (const int i : kept) block.push_back(inverse[i + j * a.n]);
  return solve_dense(as_system(block, m), identity_values(m), ARBORLU_NO_TRANSPOSE);
}

// S is LAPACK's, and condensing, solving with S and expanding in place solves with A.
void check_all(const Subject& solver, const List& kept, int columns = 2) {
  const System& a = solver.matrix();
  const int m = static_cast<int>(kept.size());
  const Solution s = schur_by(solver, m);
  ASSERT_TRUE(solver.gave(s.status));
  EXPECT_LE(relative_difference(s.x, dense_schur(a, kept)), solver.accuracy());
  for (const arborlu_operation operation : all_operations) {
    const Values b = solver.right_hand_side(columns, operation);
    Argument both = solver.argument(b, a.n),
             g = solver.argument(Values(static_cast<std::size_t>(m) * columns), m);
    ASSERT_TRUE(solver.gave(arborlu_condense(solver.handle(), operation, &both, &g)));
    const Argument x2 = solver.argument(solve_dense(as_system(s.x, m), g.result(), operation), m);
    ASSERT_TRUE(solver.gave(arborlu_expand(solver.handle(), operation, &both, &x2, &both)));
    EXPECT_LE(relative_difference(both.result(), solve_dense(a, b, operation)), solver.accuracy())
        << "operation " << operation;
  }
}

TEST_P(Schur, ThatOverflowsIsNoSuccess) {
  Subject solver(ARBORLU_FLOAT, GetParam());
  ASSERT_TRUE(solver.gave(keep(solver, {1})));
  ASSERT_TRUE(solver.gave(solver.load({2, {{0, 0, 1e-20}, {0, 1, 1e15}, {1, 0, 1e15}, {1, 1, 1}}})));
  EXPECT_TRUE(solver.gave(schur_by(solver, 1).status, ARBORLU_INACCURATE, "too large"));
  const Argument b = solver.argument({1e15, 0}, 2), g = solver.argument({0}, 1);
  EXPECT_TRUE(solver.gave(arborlu_condense(solver.handle(), ARBORLU_NO_TRANSPOSE, &b, &g), ARBORLU_INACCURATE,
                          "too large"));
}

TEST_P(Schur, IsLapacksForEachKindOfMatrix) {
  const std::vector<std::pair<System, List>> cases{
      {convection(7, 6, 2), {83, 3, 40, 41, 17}},
      {saddle_point(45, 20, 3), {64, 50, 47, 60}},
      {saddle_point(45, 20, 4, ARBORLU_SYMMETRIC), {45, 64, 50}},
      {saddle_point(45, 21, 5, ARBORLU_HERMITIAN), {65, 46, 58, 52}},
      {positive_definite(4, 4, 5, 6), {9, 0, 79, 33, 34, 35, 36, 20}}};
  for_each_subject(GetParam(), [&](Subject& solver) {
    for (const auto& [a, kept] : cases)
      for (const arborlu_choice matching : {ARBORLU_AUTO, ARBORLU_ALWAYS}) {
        SCOPED_TRACE(testing::Message()
                     << "order " << a.n << ", symmetry " << a.symmetry << ", matching " << matching);
        solver.set(ARBORLU_OPTION_MATCHING, matching);
        ASSERT_TRUE(solver.gave(keep(solver, kept)));
        const Part part = a.symmetry == ARBORLU_GENERAL ? Part::both : Part::upper;
        ASSERT_TRUE(solver.gave(solver.load(a, {ARBORLU_CSR, ARBORLU_INT32, 0, part})));
        check_all(solver, kept);
        ASSERT_TRUE(solver.gave(solver.refactor(scaled(a, 0.5, 0.5, 1))));
        check_all(solver, kept);
      }
  });
}

TEST_P(Schur, OfSeparatedPartsOfNoInteriorAndOfManyColumns) {
  for_each_subject(GetParam(), [](Subject& solver) {
    List cross, all = Random(1).permutation(6);
    for (int i = 0; i < 81; ++i)
      if (i % 9 == 4 || i / 9 == 4) cross.push_back(i);
    System duplicated = convection(9, 9);
    duplicated.add(0, 1, 0.25);
    List most = Random(2).permutation(100);
    most.resize(70);
    for (const auto& [a, kept] : {std::pair(duplicated, cross),
                                  {convection(3, 2), all},
                                  {identity(4), {2}},
                                  {regular_matrices()[0].a, {20, 3}},
                                  {convection(10, 10), most}}) {
      ASSERT_TRUE(solver.gave(keep(solver, kept)));
      ASSERT_TRUE(solver.gave(solver.load(a)));
      check_all(solver, kept, a.n == 100 ? 66 : 1);
    }
  });
}

TEST_P(Schur, ASingularMatrixWithARegularInteriorHasOne) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(keep(solver, {1, 10}, 1)));
  ASSERT_TRUE(solver.gave(solver.load(laplacian(10, 1, 1, 0, ARBORLU_POSITIVE_DEFINITE))));
  EXPECT_LE(relative_difference(schur_by(solver, 2).x, {1.0 / 9, -1.0 / 9, -1.0 / 9, 1.0 / 9}), 1e-14);
  std::array<double, 3> determinant{};
  ASSERT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), determinant.data(), &determinant[2])));
  EXPECT_NEAR(determinant[2], std::log(9), 1e-14);
}

TEST_P(Schur, ASingularInteriorIsSaid) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(keep(solver, {0})));
  ASSERT_TRUE(solver.gave(
      solver.load({3, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}, {1, 2, 1}, {2, 1, 1}, {2, 2, 1}}})));
  EXPECT_TRUE(solver.gave(schur_by(solver, 1).status, ARBORLU_SINGULAR, "A11"));
  EXPECT_TRUE(solver.gave(solver.load({3, {{0, 2, 1}, {2, 0, 1}, {1, 1, 1}}}), ARBORLU_SINGULAR, "row 2"));
}

TEST_P(Schur, BadInputIsRefusedAndTheSolverGoesOn) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  const auto refused = [&](arborlu_status status, const char* words) {
    return solver.gave(status, ARBORLU_INVALID_INPUT, words);
  };
  System a = convection(3, 3);
  EXPECT_TRUE(refused(keep(solver, {2, 2}), "entry 1 is 2"));
  EXPECT_TRUE(refused(keep(solver, {0}, 1), "entry 1 is 0"));
  ASSERT_TRUE(solver.gave(keep(solver, {9})));
  EXPECT_TRUE(refused(solver.load(a), "unknown 9"));
  ASSERT_TRUE(solver.gave(keep(solver, {8, 0})));
  ASSERT_TRUE(solver.gave(solver.load(a)));
  EXPECT_TRUE(refused(schur_by(solver, 3).status, "3 columns"));
  const Argument b = solver.argument(Values(9, 1), 9);
  EXPECT_TRUE(refused(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b, &b), "arborlu_condense"));
  System bad = a;
  for (Entry& entry : bad.entries) entry.value *= entry.row == 8 && entry.column == 8 ? NAN : 1;
  EXPECT_TRUE(refused(solver.refactor(bad), "row 8, column 8"));
  EXPECT_TRUE(refused(arborlu_factor(solver.handle()), ""));
  ASSERT_TRUE(solver.gave(solver.refactor(a)));
  check_all(solver, {8, 0});
  ASSERT_TRUE(solver.gave(keep(solver, {})));
  ASSERT_TRUE(solver.gave(solver.load(a)));
  EXPECT_TRUE(refused(schur_by(solver, 2).status, "no Schur unknowns"));
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
}

}  // namespace
}  // namespace arborlu::test
