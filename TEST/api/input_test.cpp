// Input as callers build it, and as they get it wrong.
#include <limits>

#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Inputs);

constexpr double nan = std::numeric_limits<double>::quiet_NaN(),
                 infinity = std::numeric_limits<double>::infinity();

TEST_P(Inputs, EveryFormatIndexTypeAndBaseInAnyOrder) {
  const System a = shuffled(random_weak(40, 3, 0, 1), 1);
  for (const arborlu_scalar scalar : all_scalars) {
    CheckedSolver solver = make_solver(scalar);
    for (const Layout layout : all_layouts()) EXPECT_TRUE(solver.loads_and_solves(a, layout));
  }
}

TEST_P(Inputs, DuplicatesAreSummedAtEachFactorization) {
  System a = convection(6, 6);
  const std::size_t distinct = a.entries.size();
  for (std::size_t k = 0; k < distinct; k += 3) a.entries.push_back(a.entries[k]);
  a = shuffled(a, 1);
  for (const arborlu_format format : {ARBORLU_CSR, ARBORLU_CSC, ARBORLU_TRIPLETS}) {
    CheckedSolver solver = make_solver(ARBORLU_COMPLEX_DOUBLE);
    EXPECT_TRUE(solver.loads_and_solves(a, {format}));
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_ENTRIES), distinct);
    EXPECT_TRUE(solver.refactors_and_solves(scaled(a, 1, 1, 2)));
  }
}

TEST_P(Inputs, ExplicitZerosMayBeNonzeroNextTime) {
  for (const System& full : {convection(7, 7), random_dominant(50, 3, 1)}) {
    System lower = full;
    for (Entry& entry : lower.entries) entry.value *= entry.column > entry.row ? 0 : 1;
    CheckedSolver solver = make_solver();
    EXPECT_TRUE(solver.loads_and_solves(lower));
    EXPECT_TRUE(solver.refactors_and_solves(full));
  }
}

TEST_P(Inputs, APatternAloneCanBeAnalysed) {
  for (const System& a : {saddle_point(40, 15, 1), random_weak(50, 3, 1e-14, 1)}) {
    const CheckedSolver solver = make_solver();
    const Input input(a, ARBORLU_DOUBLE);
    arborlu_matrix pattern = input.view();
    pattern.values = nullptr;
    ASSERT_TRUE(solver.gave(arborlu_analyse(solver.handle(), &pattern)));
    EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle()), ARBORLU_INVALID_INPUT, "values"));
    ASSERT_TRUE(solver.gave(arborlu_refactor(solver.handle(), input.values.data(), ARBORLU_HOST_MEMORY)));
    const Values b = rounded(random_values(a.n, 1), ARBORLU_DOUBLE);
    Bytes x = pack(b, ARBORLU_DOUBLE);
    const arborlu_dense both{x.data(), 1, 0, ARBORLU_HOST_MEMORY};
    ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &both, &both)));
    EXPECT_LE(backward_error(rounded(a, ARBORLU_DOUBLE), unpack(x, ARBORLU_DOUBLE), b, ARBORLU_NO_TRANSPOSE,
                             ARBORLU_DOUBLE),
              1e-12);
  }
}

// Columns of n entries, each followed by NaN up to the leading dimension.
Values padded(const Values& columns, int n, int leading) {
  Values result(columns.size() / n * leading, nan);
  for (std::size_t k = 0; k < columns.size(); ++k) result[k / n * leading + k % n] = columns[k];
  return result;
}

TEST_P(Inputs, PaddingBeyondTheRowsIsNeitherReadNorWritten) {
  constexpr int n = 30, columns = 5;
  for (const arborlu_scalar scalar : all_scalars) {
    CheckedSolver solver = make_solver(scalar);
    ASSERT_TRUE(solver.loads_and_solves(convection(6, 5)));
    const Values b = solver.right_hand_side(columns);
    const Bytes given = pack(padded(b, n, n + 3), scalar);
    Bytes in = given, out = pack(padded(b, n, n + 1), scalar);
    const arborlu_dense b_view{in.data(), columns, n + 3, ARBORLU_HOST_MEMORY};
    const arborlu_dense x_view{out.data(), columns, n + 1, ARBORLU_HOST_MEMORY};
    ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b_view, &x_view)));
    EXPECT_TRUE(in == given);
    const Bytes expected = pack(padded(solver.solve(b).x, n, n + 1), scalar);
    EXPECT_TRUE(out == expected);

    ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b_view, &b_view)));
    EXPECT_TRUE(in == pack(padded(solver.solve(b).x, n, n + 3), scalar));
  }
}

TEST_P(Inputs, TheCallersMatrixIsNotChanged) {
  const Input input(shuffled(scaled(random_weak(40, 3, 0, 1), 3, 3, 1), 1), ARBORLU_DOUBLE,
                    {ARBORLU_CSR, ARBORLU_INT32, 1});
  const std::array before{input.rows, input.columns, input.values};
  const arborlu_matrix a = input.view();
  const CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.gave(arborlu_analyse(solver.handle(), &a)));
  ASSERT_TRUE(solver.gave(arborlu_refactor(solver.handle(), a.values, a.memory)));
  EXPECT_TRUE((before == std::array{input.rows, input.columns, input.values}));
}

TEST_P(Inputs, EveryOrderingAndMatchingSolves) {
  for (const System& a :
       {saddle_point(90, 40, 1), saddle_point(90, 40, 1, ARBORLU_SYMMETRIC), random_weak(130, 3, 0, 1)}) {
    CheckedSolver solver = make_solver();
    const std::vector<int> order = Random(1).permutation(a.n);
    ASSERT_TRUE(solver.gave(arborlu_set_permutation(solver.handle(), a.n, order.data(), ARBORLU_INT32, 0)));
    for (const arborlu_ordering ordering :
         {ARBORLU_ORDERING_USER, ARBORLU_ORDERING_DISSECTION, ARBORLU_ORDERING_METIS, ARBORLU_ORDERING_AMD,
          ARBORLU_ORDERING_NATURAL})
      for (const arborlu_choice matching : {ARBORLU_AUTO, ARBORLU_NEVER, ARBORLU_ALWAYS}) {
        solver.set(ARBORLU_OPTION_ORDERING, ordering);
        solver.set(ARBORLU_OPTION_MATCHING, matching);
        EXPECT_TRUE(solver.loads_and_solves(a)) << "ordering " << ordering << ", matching " << matching;
        EXPECT_EQ(solver.statistic(ARBORLU_STAT_ORDERING), ordering);
        EXPECT_TRUE(matching != ARBORLU_NEVER || solver.statistic(ARBORLU_STAT_MATCHED) == 0);
      }
  }
}

TEST_P(Inputs, ANonFiniteEntryOfAIsNamed) {
  const System good = shuffled(convection(20, 20), 1);
  for (const arborlu_scalar scalar : all_scalars)
    for (const double value : {nan, -infinity}) {
      System bad = good;
      Entry& entry = bad.entries[1234];
      entry.value = is_complex_scalar(scalar) ? Value(1, value) : value;
      const std::string place =
          std::to_string(entry.row + 1) + ", column " + std::to_string(entry.column + 1);
      const Layout from_one{ARBORLU_CSC, ARBORLU_INT32, 1};
      CheckedSolver solver = make_solver(scalar);
      EXPECT_TRUE(solver.gave(solver.load(bad, from_one), ARBORLU_INVALID_INPUT, place));
      EXPECT_TRUE(solver.loads_and_solves(good, from_one));
      EXPECT_TRUE(solver.gave(solver.refactor(bad), ARBORLU_INVALID_INPUT, place));
      EXPECT_NE(solver.solve(random_values(good.n, 1)).status, ARBORLU_SUCCESS);
      EXPECT_TRUE(solver.refactors_and_solves(good));
    }
}

TEST_P(Inputs, ANonFiniteEntryOfBIsNamed) {
  CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.loads_and_solves(convection(20, 20)));
  for (const double value : {nan, infinity}) {
    Values b = solver.right_hand_side(3);
    b[2 * 400 + 123] = value;
    EXPECT_TRUE(solver.gave(solver.solve(b).status, ARBORLU_INVALID_INPUT, "row 123, column 2"));
    EXPECT_TRUE(solver.solves());
  }
}

TEST_P(Inputs, AnIndexOutOfRangeIsNamed) {
  System bad = convection(5, 5);
  bad.entries[17].row = 25;
  CheckedSolver solver = make_solver();
  EXPECT_TRUE(solver.gave(solver.load(bad), ARBORLU_INVALID_INPUT, "entry 17 has the row index 25"));
  EXPECT_TRUE(solver.loads_and_solves(convection(5, 5)));
}

TEST_P(Inputs, CallsOutOfOrderAndBadArgumentsAreRefused) {
  CheckedSolver solver = make_solver();
  arborlu_solver* handle = solver.handle();
  const auto refused = [&](arborlu_status status) { return solver.gave(status, ARBORLU_INVALID_INPUT); };
  std::array<double, 8> values{};
  const auto solve = [&](arborlu_dense b, arborlu_dense x) {
    return arborlu_solve(handle, ARBORLU_NO_TRANSPOSE, &b, &x);
  };
  const arborlu_dense good{values.data(), 1, 0, ARBORLU_HOST_MEMORY};

  EXPECT_TRUE(refused(arborlu_factor(handle)));
  EXPECT_TRUE(refused(arborlu_refactor(handle, values.data(), ARBORLU_HOST_MEMORY)));
  EXPECT_TRUE(refused(arborlu_analyse(handle, nullptr)));
  ASSERT_TRUE(solver.gave(solver.analyse(convection(4))));
  EXPECT_TRUE(refused(solve(good, good)));
  ASSERT_TRUE(solver.gave(arborlu_factor(handle)));
  EXPECT_TRUE(refused(arborlu_solve(handle, ARBORLU_NO_TRANSPOSE, nullptr, &good)));
  EXPECT_TRUE(refused(solve(good, {nullptr, 1, 0, ARBORLU_HOST_MEMORY})));
  EXPECT_TRUE(refused(solve(good, {values.data(), 2, 0, ARBORLU_HOST_MEMORY})));
  EXPECT_TRUE(refused(solve(good, {values.data(), 1, 3, ARBORLU_HOST_MEMORY})));
  EXPECT_TRUE(refused(
      solve({values.data(), -1, 0, ARBORLU_HOST_MEMORY}, {values.data(), -1, 0, ARBORLU_HOST_MEMORY})));
  EXPECT_TRUE(refused(arborlu_set_option(handle, ARBORLU_OPTION_ORDERING, 99)));
  EXPECT_TRUE(refused(arborlu_set_option(handle, ARBORLU_OPTION_THREADS, -1)));
  const std::array repeated{0, 1, 1, 3};
  EXPECT_TRUE(refused(arborlu_set_permutation(handle, 4, repeated.data(), ARBORLU_INT32, 0)));
  EXPECT_TRUE(solver.solves());
  EXPECT_EQ(arborlu_factor(nullptr), ARBORLU_INVALID_INPUT);
}

TEST_P(Inputs, APermutationOfAnotherOrderIsRefused) {
  CheckedSolver solver = make_solver();
  const std::array<std::int64_t, 3> order{3, 1, 2};
  ASSERT_TRUE(solver.gave(arborlu_set_permutation(solver.handle(), 3, order.data(), ARBORLU_INT64, 1)));
  EXPECT_TRUE(solver.gave(solver.load(convection(4)), ARBORLU_INVALID_INPUT, "has 3 unknowns"));
  EXPECT_TRUE(solver.loads_and_solves(convection(3)));
}

}  // namespace
}  // namespace arborlu::test
