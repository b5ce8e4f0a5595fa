// Enqueued calls on each device: their answers, their verdicts, and what blocking calls find after them.
#include <algorithm>

#include "arborlu_enqueue.hpp"
#include "enqueue/placed.h"
#include "support/applications.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Enqueue);

struct Result {
  Values x;
  std::vector<arborlu_verdict> verdicts;

  std::vector<int> statuses() const {
    std::vector<int> all;
    for (const arborlu_verdict& verdict : verdicts) all.push_back(verdict.status);
    return all;
  }
  Values part(int first, int count) const { return {x.begin() + first, x.begin() + first + count}; }
};

class Stepper : public CheckedSolver {
 public:
  Stepper(arborlu_scalar scalar, arborlu_device device)
      : CheckedSolver(scalar, device), scalar_(scalar), device_(device) {}

  testing::AssertionResult prepares(int columns = 1,
                                    arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const {
    return gave(arborlu_prepare_enqueue(handle(), operation, columns));
  }
  testing::AssertionResult starts(const System& a) {
    const testing::AssertionResult loaded = gave(load(a));
    return loaded ? prepares() : loaded;
  }

  void enqueue_refactor(const System& a) const {
    const Placed values(device_, pack(a.values(), scalar_));
    EXPECT_TRUE(gave(arborlu_enqueue_refactor(handle(), values.data(), values.memory())));
    values.fetch();  // The values must last until the work is done.
  }

  Result enqueue_solve(const Values& b, int refinements, arborlu_operation operation = ARBORLU_NO_TRANSPOSE,
                       bool in_place = false) const {
    const int columns = static_cast<int>(b.size()) / static_cast<int>(statistic(ARBORLU_STAT_ORDER));
    const Placed given(device_, pack(b, scalar_)),
        found = in_place ? given : Placed(device_, pack(b, scalar_));
    const Placed verdicts =
        place_verdicts(device_, columns * std::max(static_cast<int>(statistic(ARBORLU_STAT_MEMBERS)), 1));
    const arborlu_dense in = given.dense(columns), out = found.dense(columns);
    EXPECT_TRUE(gave(arborlu_enqueue_solve(handle(), operation, &in, &out, refinements,
                                           static_cast<arborlu_verdict*>(verdicts.data()))));
    return {unpack(found.fetch(), scalar_), fetch_verdicts(verdicts)};
  }

  testing::AssertionResult is_right(const System& a, const Result& result, const Values& b,
                                    arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const {
    for (const arborlu_verdict& verdict : result.verdicts)
      if (verdict.status != ARBORLU_SUCCESS || !(verdict.backward_error <= tolerance_of(scalar_)))
        return testing::AssertionFailure()
               << "status " << verdict.status << ", error " << verdict.backward_error;
    const double error =
        backward_error(rounded(a, scalar_), result.x, rounded(b, scalar_), operation, scalar_);
    return error <= tolerance_of(scalar_)
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << "a success has the error " << error;
  }

 private:
  arborlu_scalar scalar_;
  arborlu_device device_;
};

// It has the same symmetry, and its diagonal is larger by this share.
System with_other_values(System a, double share = 0.25) {
  for (Entry& entry : a.entries) entry.value *= entry.row == entry.column ? 1 + share : 1;
  return a;
}

System with_zero_row(System a, int row) {
  for (Entry& entry : a.entries) entry.value *= entry.row == row ? 0 : 1;
  return a;
}

// Copies of [d 1; 1 d], whose diagonal is no pivot once d is zero.
System pairs(double diagonal) {
  return block_diagonal({2, {{0, 0, diagonal}, {0, 1, 1}, {1, 0, 1}, {1, 1, diagonal}}}, 20);
}

TEST_P(Enqueue, SolvesWithNewValuesOfEveryKind) {
  System constrained = convection(6, 6);
  constrained.add_pair(constrained.n++, 7, 1);
  int turn = 0;
  for (const System& a :
       {convection(12, 9, 2), constrained, random_weak(70, 4, 0, 1), permuted_triangular(50, 3, 2),
        arrow(200, 2), saddle_point(45, 21, 5, ARBORLU_HERMITIAN), positive_definite(4, 4, 5, 6)})
    for (const arborlu_scalar scalar : all_scalars) {
      SCOPED_TRACE(testing::Message() << "turn " << ++turn);
      Stepper solver(scalar, GetParam());
      solver.set(ARBORLU_OPTION_MIXED, turn % 3 == 0 ? 1 : 0);
      ASSERT_TRUE(solver.loads_and_solves(a));
      ASSERT_TRUE(solver.prepares(9, ARBORLU_TRANSPOSE));
      const System next = with_other_values(a);
      solver.enqueue_refactor(next);
      for (const arborlu_operation operation : all_operations) {
        const int columns = std::array{1, 4, 20}[(turn + operation) % 3];
        const Values b =
            multiply(rounded(next, scalar), rounded(random_values(a.n * columns, turn), scalar), operation);
        EXPECT_TRUE(
            solver.is_right(next, solver.enqueue_solve(b, 4, operation, turn % 2 == 0), b, operation));
      }
    }
}

TEST_P(Enqueue, GivesTheBitsOfABlockingSolveAndCountsItsSteps) {
  const System a = convection(20, 15);
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  solver.set(ARBORLU_OPTION_MIXED, 1);
  ASSERT_TRUE(solver.starts(a));
  const Values b = solver.right_hand_side(), x = solver.solve(b).x;
  const Result refined = solver.enqueue_solve(b, 8), bare = solver.enqueue_solve(b, 0);
  EXPECT_EQ(refined.x, x);
  EXPECT_EQ(refined.verdicts[0].refinements, solver.statistic(ARBORLU_STAT_REFINEMENTS));
  EXPECT_EQ(refined.verdicts[0].backward_error, solver.statistic(ARBORLU_STAT_BACKWARD_ERROR));
  EXPECT_EQ(bare.verdicts[0].status, ARBORLU_INACCURATE);
  EXPECT_TRUE(is_all_nan(bare.x));
}

TEST_P(Enqueue, BlanksOnlyTheColumnsAndMembersThatFail) {
  const System a = rounded(convection(6, 5), ARBORLU_DOUBLE);
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  const Input input(a, ARBORLU_DOUBLE);
  const std::vector members(4, input.view());
  ASSERT_TRUE(solver.gave(arborlu_analyse_batch(solver.handle(), 4, members.data())));
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())) && solver.prepares(2));
  System whole = with_zero_row(with_other_values(block_diagonal(a, 4)), a.n + 3);
  whole.entries[2 * a.entries.size() + 1].value = INFINITY;
  solver.enqueue_refactor(whole);
  Values b = rounded(random_values(whole.n * 3, 1), ARBORLU_DOUBLE);
  b[2 * whole.n + 3 * a.n] = NAN;
  const Result result = solver.enqueue_solve(b, 1);
  constexpr int good = ARBORLU_SUCCESS, bad = ARBORLU_INACCURATE, invalid = ARBORLU_INVALID_INPUT;
  ASSERT_EQ(result.statuses(),
            (std::vector{good, good, good, bad, bad, bad, invalid, invalid, invalid, good, good, invalid}));
  for (int cell = 0; cell < 12; ++cell) {
    const int first = cell / 3 * a.n + cell % 3 * whole.n;
    const Values x = result.part(first, a.n), own(b.begin() + first, b.begin() + first + a.n);
    if (result.verdicts[cell].status != good)
      EXPECT_TRUE(is_all_nan(x)) << cell;
    else
      EXPECT_LE(backward_error(with_other_values(a), x, own, ARBORLU_NO_TRANSPOSE, ARBORLU_DOUBLE), 1e-12)
          << cell;
  }
}

// Both leave a small backward error, and a residual that is large beside b.
TEST_P(Enqueue, TellsAnIllConditionedSystemFromOneWithNoSolution) {
  const auto grid = [](double shift) {
    System a = laplacian(15, 14, 1, shift);
    for (Entry& entry : a.entries) entry.value *= 0.1;  // So that no pivot comes out as exactly zero.
    return a;
  };
  for (const double first_shift : {1e-9, 1.0}) {
    Stepper solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.starts(grid(first_shift)));
    const Values b(solver.matrix().n, 1);
    solver.enqueue_refactor(grid(2 * first_shift));
    EXPECT_TRUE(solver.is_right(grid(2 * first_shift), solver.enqueue_solve(b, 1), b));
    solver.enqueue_refactor(grid(0));
    const Result result = solver.enqueue_solve(b, 1);
    EXPECT_EQ(result.verdicts[0].status, ARBORLU_INACCURATE);
    EXPECT_TRUE(is_all_nan(result.x));
    EXPECT_EQ(solver.solve(b).status, ARBORLU_SINGULAR);
  }
}

TEST_P(Enqueue, FailsANetSourceOnceAReservoirHasNoStorage) {
  for (int seed = 0; seed < 8; ++seed) {
    const auto with_storage = [&](double storage) {
      return reservoir(12, 1e3, seed, ARBORLU_GENERAL, storage);
    };
    Stepper solver(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(solver.starts(with_storage(1e-12)));
    Values b(solver.matrix().n);
    b.back() = 1;
    solver.enqueue_refactor(with_storage(2e-12));
    EXPECT_TRUE(solver.is_right(with_storage(2e-12), solver.enqueue_solve(b, 3), b)) << seed;
    solver.enqueue_refactor(with_storage(0));
    EXPECT_EQ(solver.enqueue_solve(b, 3).verdicts[0].status, ARBORLU_INACCURATE) << seed;
  }
}

TEST_P(Enqueue, LearnsFromASuspectColumnThatItCouldNotClear) {
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.starts(laplacian(15, 14, 1, 1)));
  const System hard = laplacian(15, 14, 1, 1e-9);
  const Values b(hard.n, 1);
  solver.enqueue_refactor(hard);
  EXPECT_EQ(solver.enqueue_solve(b, 1).verdicts[0].status, ARBORLU_INACCURATE);
  EXPECT_TRUE(solver.refactors_and_solves(laplacian(15, 14, 1, 2)));
  for (int preparation = 0; preparation < 2; ++preparation) {
    solver.enqueue_refactor(hard);
    EXPECT_TRUE(solver.is_right(hard, solver.enqueue_solve(b, 1), b));
    EXPECT_TRUE(solver.refactors_and_solves(laplacian(15, 14, 1, 1)) && solver.prepares());
  }
}

TEST_P(Enqueue, ABlockingSolveRepairsWhatFailedAndLaterStepsGainByIt) {
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.starts(pairs(4)));
  const Values b = rounded(random_values(40, 1), ARBORLU_DOUBLE);
  solver.enqueue_refactor(pairs(0));
  EXPECT_EQ(solver.enqueue_solve(b, 0).verdicts[0].status, ARBORLU_INACCURATE);
  const Solution repaired = solver.solve(b);
  ASSERT_TRUE(solver.gave(repaired.status));
  EXPECT_LE(backward_error(pairs(0), repaired.x, b, ARBORLU_NO_TRANSPOSE, ARBORLU_DOUBLE), 1e-12);
  solver.enqueue_refactor(pairs(1e-20));
  EXPECT_TRUE(solver.is_right(pairs(1e-20), solver.enqueue_solve(b, 0), b));
}

TEST_P(Enqueue, BlockingCallsSeeTheEnqueuedValues) {
  const auto shifted = [](double shift) { return laplacian(5, 1, 1, shift, ARBORLU_SYMMETRIC); };
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.starts(shifted(1)));
  const auto inertia = [&] {
    std::array<std::int64_t, 3> counts{};
    EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
    return std::vector<int>(counts.begin(), counts.end());
  };
  EXPECT_EQ(inertia(), (std::vector{5, 0, 0}));
  solver.enqueue_refactor(shifted(-1));
  EXPECT_EQ(inertia(), (std::vector{3, 2, 0}));
  solver.enqueue_refactor(shifted(0));
  EXPECT_EQ(inertia(), (std::vector{4, 0, 1}));
  solver.enqueue_refactor(shifted(NAN));
  EXPECT_TRUE(solver.gave(solver.solve(Values(5, 1)).status, ARBORLU_INVALID_INPUT, "NaN"));
  solver.enqueue_refactor(shifted(-9));
  EXPECT_TRUE(solver.gave(arborlu_release_factors(solver.handle())) &&
              solver.gave(arborlu_factor(solver.handle())));
  EXPECT_EQ(inertia(), (std::vector{0, 5, 0}));
  EXPECT_TRUE(solver.refactors_and_solves(shifted(2)));
}

TEST_P(Enqueue, TakesRowMajorArrays) {
  const System a = convection(9, 5);
  constexpr int columns = 35;
  const auto transposed = [](const Values& values, int rows) {
    Values result(values.size());
    for (std::size_t e = 0; e < values.size(); ++e)
      result[e % rows * (values.size() / rows) + e / rows] = values[e];
    return result;
  };
  for (const arborlu_scalar scalar : all_scalars) {
    Stepper solver(scalar, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(a)) && solver.prepares(33));
    const Values b = solver.right_hand_side(columns), x = solver.enqueue_solve(b, 1).x,
                 blocking = solver.solve(b).x;
    solver.set(ARBORLU_OPTION_ROW_MAJOR, 1);
    EXPECT_EQ(transposed(solver.enqueue_solve(transposed(b, a.n), 1).x, columns), x);
    const Placed both(GetParam(), pack(transposed(b, a.n), scalar));
    const arborlu_dense dense = both.dense(columns);
    EXPECT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &dense, &dense)));
    EXPECT_EQ(transposed(unpack(both.fetch(), scalar), columns), blocking);
  }
}

TEST_P(Enqueue, RefusesWhatItCannotQueue) {
  const System a = convection(4, 4);
  Stepper solver(ARBORLU_DOUBLE, GetParam());
  arborlu_solver* handle = solver.handle();
  const Placed array(GetParam(), pack(Values(2 * a.entries.size(), 1), ARBORLU_DOUBLE));
  const arborlu_dense one = array.dense(1), two = array.dense(2);
  const auto refuses = [&](arborlu_status status, const char* words) {
    return solver.gave(status, ARBORLU_INVALID_INPUT, words);
  };
  const auto refactor = [&] { return arborlu_enqueue_refactor(handle, array.data(), array.memory()); };
  EXPECT_TRUE(refuses(refactor(), "arborlu_analyse"));
  ASSERT_TRUE(solver.gave(solver.analyse(a)));
  EXPECT_TRUE(refuses(arborlu_prepare_enqueue(handle, ARBORLU_NO_TRANSPOSE, 1), "no factors"));
  ASSERT_TRUE(solver.gave(arborlu_factor(handle)));
  EXPECT_TRUE(refuses(refactor(), "arborlu_prepare_enqueue"));
  EXPECT_TRUE(refuses(arborlu_prepare_enqueue(handle, ARBORLU_NO_TRANSPOSE, -1), "columns"));
  ASSERT_TRUE(solver.prepares());
  EXPECT_TRUE(refuses(arborlu_enqueue_refactor(handle, nullptr, array.memory()), "null"));
  EXPECT_TRUE(refuses(arborlu_enqueue_refactor(handle, static_cast<char*>(array.data()) + 1, array.memory()),
                      "aligned"));
  EXPECT_TRUE(refuses(arborlu_enqueue_solve(handle, ARBORLU_TRANSPOSE, &one, &one, 0, nullptr), "transpose"));
  EXPECT_TRUE(
      refuses(arborlu_enqueue_solve(handle, ARBORLU_NO_TRANSPOSE, &one, &two, 0, nullptr), "columns"));
  EXPECT_TRUE(
      refuses(arborlu_enqueue_solve(handle, ARBORLU_NO_TRANSPOSE, &one, &one, -1, nullptr), "refinements"));
  EXPECT_TRUE(solver.gave(arborlu_enqueue_solve(handle, ARBORLU_NO_TRANSPOSE, &one, &one, 0, nullptr)));
  ASSERT_TRUE(solver.prepares(0));
  EXPECT_TRUE(refuses(refactor(), "arborlu_prepare_enqueue"));
  const arborlu_allocator half{};
  EXPECT_TRUE(refuses(arborlu_set_allocator(handle, &half), "both"));
  EXPECT_TRUE(solver.solves());
}

TEST(EnqueueWrapper, StepsOnACpu) {
  const std::vector<int> starts{0, 2, 4}, columns{0, 1, 0, 1};
  const std::array<double, 4> first{2, 1, 1, 3}, next{4, 1, 2, 3};
  Solver<double> solver;
  solver.analyse({ARBORLU_CSR, 2, 4, starts.data(), columns.data(), first.data()});
  solver.factor();
  prepare_enqueue(solver);
  enqueue_refactor(solver, next.data(), ARBORLU_HOST_MEMORY);
  std::array<double, 2> x{6, 8};
  arborlu_verdict verdict{-1, 0, 0};
  enqueue_solve(solver, {x.data()}, {x.data()}, 1, &verdict);
  EXPECT_EQ(verdict.status, ARBORLU_SUCCESS);
  EXPECT_NEAR(x[0], 1, 1e-14);
  EXPECT_NEAR(x[1], 2, 1e-14);
  EXPECT_THROW(enqueue_solve(solver, {x.data()}, {x.data()}, 1, &verdict, ARBORLU_TRANSPOSE), Exception);
}

}  // namespace
}  // namespace arborlu::test
