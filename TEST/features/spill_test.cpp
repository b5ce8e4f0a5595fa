// Factors in host memory, crossed with the other features.
#include <array>

#include "features/subject.h"

namespace arborlu::test {
namespace {

class Spilling : public testing::Test {
 protected:
  void SetUp() override {
    if (!gpu_works()) GTEST_SKIP() << "there is no GPU to spill from";
  }
};

// Long and thin, so that the factors are far larger than any front.
constexpr int side = 13, depth = 130;

// Leaves each rank short of a tenth of the factors that it has now.
std::int64_t tight_limit(const Subject& solver) {
  return static_cast<std::int64_t>(solver.statistic(ARBORLU_STAT_PREDICTED_BYTES) -
                                   solver.statistic(ARBORLU_STAT_FACTOR_BYTES) / 10);
}

double log_determinant(const Subject& solver) {
  std::array<double, 2> phase{};
  double log_abs = 0;
  EXPECT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), phase.data(), &log_abs)));
  return log_abs;
}

void check_same_answers(Subject& solver, const System& a) {
  solver.set(ARBORLU_OPTION_COMPRESS, ARBORLU_NEVER);
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
  ASSERT_TRUE(solver.gave(solver.load(a)));
  const bool mixed = solver.statistic(ARBORLU_STAT_MIXED) != 0;
  const Values b = solver.right_hand_side(), roomy = solver.solve(b).x;
  const std::int64_t limit = tight_limit(solver);
  const double determinant = mixed ? 0 : log_determinant(solver);
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, limit);
  ASSERT_TRUE(solver.gave(solver.load(a)));
  EXPECT_GT(solver.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
  EXPECT_TRUE(solver.solve(b).x == roomy);
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);  // The factors stay where they are.
  for (const arborlu_operation operation : all_operations)
    EXPECT_TRUE(solver.solves(solver.right_hand_side(3, operation), operation));
  EXPECT_GT(solver.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
  EXPECT_NEAR(mixed ? 0 : log_determinant(solver), determinant, solver.accuracy() * std::abs(determinant));
}

TEST_F(Spilling, ChangesNoAnswerOfAnySymmetryOrPrecision) {
  for_each_subject(ARBORLU_DEVICE_GPU, [](Subject& solver) {
    check_same_answers(solver, convection(side, side, depth));
    check_same_answers(solver, positive_definite(side, side, depth, 1));
    check_same_answers(solver, laplacian(side, side, depth, -13, ARBORLU_SYMMETRIC));
  });
}

TEST_F(Spilling, FollowsASearch) {
  Subject solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  const System a = laplacian(side, side, depth, -6, ARBORLU_SYMMETRIC);  // Most of its diagonal is 0.
  ASSERT_TRUE(solver.gave(solver.load(a)));
  ASSERT_TRUE(solver.solves(solver.right_hand_side()));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, tight_limit(solver));
  ASSERT_TRUE(solver.gave(solver.load(a)));
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  EXPECT_GT(solver.statistic(ARBORLU_STAT_SEARCHES), 0);
  EXPECT_GT(solver.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
}

TEST_F(Spilling, LeavesTheSchurComplement) {
  Subject solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  const std::vector<int> kept{5, 4000, 77};
  ASSERT_TRUE(solver.gave(arborlu_set_schur_unknowns(solver.handle(), 3, kept.data(), ARBORLU_INT32, 0)));
  const auto complement = [&] {
    EXPECT_TRUE(solver.gave(solver.load(convection(side, side, depth))));
    Argument s = solver.argument(Values(9), 3);
    EXPECT_TRUE(solver.gave(arborlu_get_schur(solver.handle(), &s)));
    return s.result();
  };
  const Values roomy = complement();
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, tight_limit(solver));
  EXPECT_LE(relative_difference(complement(), roomy), solver.accuracy());
  EXPECT_GT(solver.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
}

}  // namespace
}  // namespace arborlu::test
