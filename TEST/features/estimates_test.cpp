// The determinant, the condition estimate, the error bound and the null space, against dense LAPACK.
#include <algorithm>
#include <cmath>

#include "features/subject.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Estimates);
ARBORLU_ON_EACH_DEVICE(NullSpace);

Determinant determinant_by(const Subject& solver) {
  std::array<double, 2> phase{};
  double log_abs = NAN;
  EXPECT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), phase.data(), &log_abs)));
  return {{phase[0], phase[1]}, log_abs};
}

double condition_by(const Subject& solver, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) {
  double estimate = NAN;
  EXPECT_TRUE(solver.gave(arborlu_estimate_condition(solver.handle(), operation, &estimate)));
  return estimate;
}

double one_norm(const Values& columns, int n) {
  Values sums(n);
  for (std::size_t e = 0; e < columns.size(); ++e) sums[e / n] += abs(columns[e]);
  return largest(sums);
}

// Partial pivoting alone is less accurate than the solutions that this is to judge.
Values refined_solution(const System& a, const Values& b, arborlu_operation operation) {
  Values x = solve_dense(a, b, operation), r = multiply(a, x, operation);
  std::transform(b.begin(), b.end(), r.begin(), r.begin(), std::minus());
  std::transform(x.begin(), x.end(), solve_dense(a, r, operation).begin(), x.begin(), std::plus());
  return x;
}

TEST_P(Estimates, TheDeterminantIsLapacks) {
  for_each_subject(GetParam(), [](Subject& solver) {
    for (const auto& [name, a] : regular_matrices())
      for (const arborlu_choice matching : {ARBORLU_AUTO, ARBORLU_ALWAYS}) {
        solver.set(ARBORLU_OPTION_MATCHING, matching);
        ASSERT_TRUE(solver.gave(solver.load(scaled(a, 2, 2, 1))));
        const Determinant found = determinant_by(solver), expected = determinant(solver.matrix());
        EXPECT_NEAR(found.log_abs, expected.log_abs, solver.accuracy()) << name;
        EXPECT_LE(abs(found.phase - expected.phase), solver.accuracy()) << name;
      }
  });
}

TEST_P(Estimates, ADeterminantBeyondTheRangeOfADouble) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  System a = identity(1001);
  for (Entry& entry : a.entries) entry.value = -1e-200;
  ASSERT_TRUE(solver.gave(solver.load(a)));
  const Determinant found = determinant_by(solver);
  EXPECT_EQ(found.phase, Value(-1));
  EXPECT_NEAR(found.log_abs, 1001 * std::log(1e-200), 1e-9);
}

TEST_P(Estimates, OfSingularAndOfEmptyMatrices) {
  for_each_subject(GetParam(), [](Subject& solver) {
    ASSERT_TRUE(solver.gave(solver.load(laplacian(5, 4, 1, 0))));
    EXPECT_GT(condition_by(solver), is_single_scalar(solver.scalar) ? 1e6 : 1e14);
    EXPECT_EQ(determinant_by(solver).phase, Value(0));
    ASSERT_TRUE(solver.gave(solver.load({2, {{0, 0, 1}, {0, 1, 1}}}), ARBORLU_SINGULAR));
    EXPECT_EQ(determinant_by(solver).log_abs, -INFINITY);
    EXPECT_EQ(condition_by(solver), INFINITY);
    ASSERT_TRUE(solver.gave(solver.load({})));
    EXPECT_EQ(determinant_by(solver).phase, Value(1));
    EXPECT_EQ(condition_by(solver), 1);
  });
}

TEST_P(Estimates, TheConditionEstimateIsALowerBoundWithinAFactorOfThree) {
  for_each_subject(GetParam(), [](Subject& solver) {
    for (const auto& [name, plain] : regular_matrices()) {
      ASSERT_TRUE(solver.gave(solver.load(scaled(plain, 2, 1, 2))));
      const System& a = solver.matrix();
      for (const arborlu_operation operation : all_operations) {
        const Values unit = identity_values(a.n);
        const double exact =
            one_norm(multiply(a, unit, operation), a.n) * one_norm(solve_dense(a, unit, operation), a.n);
        const double ratio = condition_by(solver, operation) / exact;
        EXPECT_TRUE(ratio > 1.0 / 3 && ratio < 1.01) << name << ", operation " << operation << ": " << ratio;
      }
    }
  });
}

TEST_P(Estimates, TheErrorBoundHoldsAndFollowsTheError) {
  for_each_subject(GetParam(), [](Subject& solver) {
    for (const auto& [name, a] : regular_matrices()) {
      ASSERT_TRUE(solver.gave(solver.load(scaled(a, 1, 1, 3))));
      for (const arborlu_operation operation : all_operations) {
        SCOPED_TRACE(testing::Message() << name << ", operation " << operation);
        Values b = solver.right_hand_side(1, operation);
        const Values exact = refined_solution(solver.matrix(), b, operation),
                     good = solver.solve(b, operation).x;
        Values x = good, spoilt = good;
        spoilt[7] += 0.25 * largest(good);
        x.insert(x.end(), spoilt.begin(), spoilt.end());
        b.resize(x.size());
        std::copy_n(b.begin(), a.n, b.begin() + a.n);
        std::array<double, 2> bounds{};
        const Argument rhs = solver.argument(b, a.n), solution = solver.argument(x, a.n);
        ASSERT_TRUE(
            solver.gave(arborlu_bound_error(solver.handle(), operation, &rhs, &solution, bounds.data())));
        EXPECT_GE(bounds[0], relative_difference(exact, good));
        EXPECT_LE(bounds[0], is_single_scalar(solver.scalar) ? 0.1 : 1e-9);
        EXPECT_GE(bounds[1], 0.99 * relative_difference(exact, spoilt));
      }
    }
  });
}

// Checks that the basis is orthonormal and that op(A) takes it to zero, and returns the dimension.
int nullity_by(const Subject& solver, arborlu_operation operation, int room) {
  const System& a = solver.matrix();
  Argument basis = solver.argument(Values(static_cast<std::size_t>(a.n) * room, 7), a.n);
  std::int64_t nullity = -1, counted = -2;
  EXPECT_TRUE(solver.gave(arborlu_get_null_space(solver.handle(), operation, &counted, nullptr)));
  EXPECT_TRUE(solver.gave(arborlu_get_null_space(solver.handle(), operation, &nullity, &basis)));
  EXPECT_EQ(counted, nullity);
  Values q = basis.result();
  const int count = std::clamp(static_cast<int>(nullity), 0, room);
  if (count < room) {
    EXPECT_EQ(q[count * a.n], Value(7));
  }
  q.resize(static_cast<std::size_t>(a.n) * count);
  const double limit = tolerance_of(solver.scalar);
  EXPECT_LE(largest(multiply(a, q, operation)), limit * largest(a.values()));
  Values gram = identity_values(count);
  for (int e = 0; e < count * count; ++e)
    for (int i = 0; i < a.n; ++i) gram[e] -= conj(q[e % count * a.n + i]) * q[e / count * a.n + i];
  EXPECT_LE(largest(gram), limit);
  return static_cast<int>(nullity);
}

// Rows and columns are turned by multiples of a right angle, which is exact, and makes null vectors complex.
System turned(System a) {
  const auto unit = [](int k) { return std::array<Value, 4>{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}}[k % 4]; };
  for (auto& [i, j, value] : a.entries)
    value *= unit(i) * (a.symmetry == ARBORLU_SYMMETRIC   ? unit(j)
                        : a.symmetry == ARBORLU_HERMITIAN ? conj(unit(j))
                                                          : unit(j / 3));
  return a;
}

// B D B^T for a B of full rank with small integer entries.
System low_rank(int n, int rank) {
  Random random(1);
  std::vector<int> b(static_cast<std::size_t>(n) * rank);
  for (int& entry : b) entry = random.below(5) - 2;
  System a{n};
  for (int e = 0; e < n * n; ++e) {
    int sum = 0;
    for (int k = 0; k < rank; ++k) sum += b[e % n * rank + k] * b[e / n * rank + k] * (k % 2 == 0 ? 1 : -1);
    a.add(e % n, e / n, sum);
  }
  return a;
}

TEST_P(NullSpace, IsOrthonormalAndWhole) {
  for_each_subject(GetParam(), [](Subject& solver) {
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC, ARBORLU_HERMITIAN})
      for (const auto& [plain, nullity] : {std::pair(block_diagonal(laplacian(4, 3, 2, 0), 3), 3),
                                           {low_rank(14, 8), 6},
                                           {laplacian(4, 4, 1, 0.5), 0}}) {
        SCOPED_TRACE(testing::Message() << "symmetry " << symmetry << ", nullity " << nullity);
        const System a = declared(plain, symmetry);
        ASSERT_TRUE(solver.gave(solver.load(is_complex_scalar(solver.scalar) ? turned(a) : a)));
        for (const arborlu_operation operation : all_operations)
          EXPECT_EQ(nullity_by(solver, operation, 7), nullity);
        EXPECT_EQ(nullity_by(solver, ARBORLU_NO_TRANSPOSE, 2), nullity);
      }
  });
}

TEST_P(NullSpace, OfManyBlocksAndAfterARefactorization) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.load(block_diagonal(laplacian(3, 1, 1, 1), 70))));
  ASSERT_TRUE(solver.gave(solver.refactor(scaled(block_diagonal(laplacian(3, 1, 1, 0), 70), 3, 3, 1))));
  EXPECT_EQ(nullity_by(solver, ARBORLU_NO_TRANSPOSE, 70), 70);
}

TEST_P(NullSpace, OfStructurallySingularMatrices) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  System empty_row = convection(5, 4), zero_pivot = permuted_triangular(30, 2, 1);
  std::erase_if(empty_row.entries, [](const Entry& entry) { return entry.row == 3; });
  for (Entry& entry : zero_pivot.entries) entry.value *= entry.row == 4 ? 0 : 1;
  for (const System& a : {empty_row, zero_pivot, System{2, {{0, 1, 1}}}}) {
    ASSERT_TRUE(solver.gave(solver.load(a), ARBORLU_SINGULAR));
    for (const arborlu_operation operation : all_operations)
      EXPECT_EQ(nullity_by(solver, operation, 2), 1) << a.n;
  }
}

TEST_P(Estimates, NeedFactorsAndAPlaceForTheResult) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  std::array<double, 3> numbers{};
  const auto refused = [&](arborlu_status status, const char* words) {
    return solver.gave(status, ARBORLU_INVALID_INPUT, words);
  };
  EXPECT_TRUE(refused(arborlu_get_determinant(solver.handle(), numbers.data(), &numbers[2]), "no matrix"));
  ASSERT_TRUE(solver.gave(solver.analyse(convection(3, 3))));
  EXPECT_TRUE(
      refused(arborlu_estimate_condition(solver.handle(), ARBORLU_TRANSPOSE, numbers.data()), "no factors"));
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(refused(arborlu_get_determinant(solver.handle(), nullptr, numbers.data()), "null"));
  EXPECT_TRUE(refused(arborlu_get_null_space(solver.handle(), ARBORLU_TRANSPOSE, nullptr, nullptr), "null"));
  const Argument b = solver.argument(Values(9, 1), 9), x = solver.argument(Values(9, NAN), 9);
  EXPECT_TRUE(refused(arborlu_bound_error(solver.handle(), ARBORLU_TRANSPOSE, &b, &x, numbers.data()),
                      "entry of X in row 0"));
}

}  // namespace
}  // namespace arborlu::test
