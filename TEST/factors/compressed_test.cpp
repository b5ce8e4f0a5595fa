// Low-rank factors under the contract of exact ones.
#include "arborlu_enqueue.h"
#include "arborlu_grid.h"
#include "factors/cases.h"
#include "factors/sealing.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Compressed);

constexpr int small_tile = 4;  // Strips then have up to 16 rows.

Subject compressing(arborlu_device device, arborlu_scalar scalar = ARBORLU_DOUBLE, double tolerance = 0,
                    int tile = small_tile) {
  Subject solver(scalar, device);
  solver.set(ARBORLU_OPTION_COMPRESS, ARBORLU_ALWAYS);
  solver.set(ARBORLU_OPTION_TILE_SIZE, tile);
  EXPECT_TRUE(solver.gave(
      arborlu_set_real_option(solver.handle(), ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE, tolerance)));
  return solver;
}

double tolerance_of(const Subject& solver) { return solver.statistic(ARBORLU_STAT_COMPRESSION_TOLERANCE); }

bool is_alone(const Subject& solver) {
  arborlu_grid grid{};
  arborlu_get_grid(solver.handle(), &grid);
  return grid.rows * grid.columns * grid.layers == 1;
}

Values applied(const Subject& solver, const Values& b, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) {
  Argument both = solver.argument(b, static_cast<int>(solver.statistic(ARBORLU_STAT_ORDER)));
  EXPECT_TRUE(solver.gave(arborlu_apply_factors(solver.handle(), operation, &both, &both)));
  return both.result();
}

double error_of_factors(const Subject& solver, int columns, arborlu_operation operation) {
  const Values x =
      rounded(random_values(static_cast<std::size_t>(solver.matrix().n) * columns, 1), solver.scalar);
  return relative_difference(applied(solver, multiply(solver.matrix(), x, operation), operation), x);
}

// One of each symmetry, on a cube.
std::vector<System> meshes(int side) {
  return {convection(side, side, side), positive_definite(side, side, side, 1),
          laplacian(side, side, side, {-13, 0.5}, ARBORLU_SYMMETRIC)};
}

TEST_P(Compressed, ServeEachKindOfMatrixAndScalar) {
  for (const arborlu_scalar scalar : all_scalars)
    for (const auto& [name, a] : factor_cases()) {
      SCOPED_TRACE(name);
      Subject solver = compressing(GetParam(), scalar);
      ASSERT_TRUE(solver.gave(solver.load(a)));
      for (const arborlu_operation operation : all_operations)
        EXPECT_TRUE(solver.solves(solver.right_hand_side(1 + 5 * operation, operation), operation));
      EXPECT_EQ(tolerance_of(solver), 1e-4) << scalar;
    }
}

// No refinement can hide a fault here. The larger meshes reach the tiles of their usual sizes.
TEST_P(Compressed, AreAsAccurateAsTheirToleranceAndSmallerForALooserOne) {
  for (const arborlu_scalar scalar : {ARBORLU_FLOAT, ARBORLU_COMPLEX_DOUBLE})
    for (const auto& [side, tile] : {std::pair(9, small_tile), {21, 0}})
      for (const System& a : meshes(side)) {
        SCOPED_TRACE(testing::Message() << scalar << ", side " << side << ", symmetry " << a.symmetry);
        double bytes = 0;
        for (const double tolerance : {1e-2, 1e-5}) {
          Subject solver = compressing(GetParam(), scalar, tolerance, tile);
          ASSERT_TRUE(solver.gave(solver.load(a)));
          for (const arborlu_operation operation : all_operations)
            EXPECT_LT(error_of_factors(solver, 1 + 5 * operation, operation), 10 * tolerance);
          EXPECT_EQ(tolerance_of(solver), tolerance);
          if (!is_alone(solver)) continue;
          EXPECT_GT(solver.statistic(ARBORLU_STAT_FACTOR_BYTES), 1.02 * bytes);
          bytes = solver.statistic(ARBORLU_STAT_FACTOR_BYTES);
        }
      }
}

TEST_P(Compressed, TakeLessThanSinglePrecisionAndSayHowMuch) {
  const System a = convection(24, 24, 24);
  Subject solver = compressing(GetParam(), ARBORLU_DOUBLE, 0, 0), exact(ARBORLU_DOUBLE, GetParam());
  for (Subject* each : {&solver, &exact}) ASSERT_TRUE(each->gave(each->load(a)));
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  const double bytes = solver.statistic(ARBORLU_STAT_FACTOR_BYTES),
               whole = exact.statistic(ARBORLU_STAT_FACTOR_BYTES);
  EXPECT_NEAR(bytes + solver.statistic(ARBORLU_STAT_SAVED_BYTES), whole, 0.01 * whole);
  EXPECT_EQ(exact.statistic(ARBORLU_STAT_SAVED_BYTES), 0);
  if (!is_alone(solver)) return;
  EXPECT_LT(bytes, 0.42 * whole);
  EXPECT_GT(solver.statistic(ARBORLU_STAT_MEAN_RANK), 0);
  EXPECT_GT(solver.statistic(ARBORLU_STAT_LARGEST_RANK), solver.statistic(ARBORLU_STAT_MEAN_RANK));
}

TEST_P(Compressed, RepeatTheirBitsAndFollowNewValues) {
  for (const System& a : meshes(9)) {
    Subject solver = compressing(GetParam()), other = compressing(GetParam());
    for (Subject* each : {&solver, &other}) ASSERT_TRUE(each->gave(each->load(a)));
    const Values b = solver.right_hand_side(), x = solver.solve(b).x;
    EXPECT_TRUE(other.solve(b).x == x);
    System changed = a;
    for (Entry& entry : changed.entries) entry.value *= entry.row == entry.column ? 3 : 1;
    ASSERT_TRUE(solver.gave(solver.refactor(changed)));
    EXPECT_LT(error_of_factors(solver, 1, ARBORLU_NO_TRANSPOSE), 1e-3);
    ASSERT_TRUE(solver.gave(solver.refactor(a)));
    EXPECT_TRUE(solver.solve(b).x == x);
  }
}

// The shift lies among the eigenvalues, many of which a loose tolerance then gets wrong.
TEST_P(Compressed, AreRepairedByATighterToleranceAndAtLastByExactOnes) {
  Subject solver = compressing(GetParam(), ARBORLU_DOUBLE, 0.1, 3);
  ASSERT_TRUE(solver.gave(solver.load(laplacian(110, 110, 2, -1.01))));
  if (is_alone(solver)) {
    solver.set(ARBORLU_OPTION_REPAIR_LIMIT, 0);
    EXPECT_TRUE(solver.gave(solver.solve(solver.right_hand_side()).status, ARBORLU_INACCURATE));
    solver.set(ARBORLU_OPTION_REPAIR_LIMIT, -1);
  }
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  EXPECT_TRUE(!is_alone(solver) || (tolerance_of(solver) > 0 && tolerance_of(solver) < 0.1))
      << tolerance_of(solver);

  ASSERT_TRUE(solver.gave(solver.load(laplacian(7, 7, 7, 0))));
  EXPECT_EQ(tolerance_of(solver), 0.1);
  Values point_source(343);
  point_source[1] = 1;
  EXPECT_TRUE(solver.gave(solver.solve(point_source).status, ARBORLU_SINGULAR));
  EXPECT_EQ(tolerance_of(solver) + solver.statistic(ARBORLU_STAT_SAVED_BYTES), 0);
}

TEST_P(Compressed, GiveWayToExactFactorsForWhatIsReadFromThose) {
  const System a = laplacian(6, 6, 6, -1.3, ARBORLU_SYMMETRIC);
  using Reading = std::function<Values(const Subject&)>;
  const auto column = [&](auto call) -> Reading {
    return [&a, call](const Subject& solver) {
      Argument x = solver.argument(Values(a.n, 1), a.n);
      EXPECT_TRUE(solver.gave(call(solver.handle(), &x)));
      return x.result();
    };
  };
  const Reading determinant = [](const Subject& solver) {
    std::array<double, 3> found{};
    EXPECT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), found.data(), &found[2])));
    return Values(found.begin(), found.end());
  };
  const Reading inertia = [](const Subject& solver) {
    std::array<std::int64_t, 3> counts{};
    EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
    return Values(counts.begin(), counts.end());
  };
  const Reading condition = [](const Subject& solver) {
    double estimate = 0;
    EXPECT_TRUE(solver.gave(arborlu_estimate_condition(solver.handle(), ARBORLU_NO_TRANSPOSE, &estimate)));
    return Values{std::round(std::log2(estimate))};
  };
  for (const Reading& read : {determinant, inertia, condition, column(arborlu_get_inverse_diagonal),
                              column([](arborlu_solver*solver, const arborlu_dense*x) {
                                return arborlu_solve_factor(solver, ARBORLU_FACTOR_L, ARBORLU_NO_TRANSPOSE, x,
                                                            x);
                              })}) {
    Subject solver = compressing(GetParam(), ARBORLU_DOUBLE, 1e-2), exact(ARBORLU_DOUBLE, GetParam());
    exact.set(ARBORLU_OPTION_TILE_SIZE, small_tile);
    for (Subject* each : {&solver, &exact}) ASSERT_TRUE(each->gave(each->load(a)));
    EXPECT_LT(relative_difference(read(solver), read(exact)), 1e-9);
  }
}

TEST_P(Compressed, LeaveTheSchurComplementExact) {
  const std::vector<int> kept{5, 400, 77};
  const auto complement = [&](Subject solver) {
    EXPECT_TRUE(solver.gave(arborlu_set_schur_unknowns(solver.handle(), 3, kept.data(), ARBORLU_INT32, 0)));
    EXPECT_TRUE(solver.gave(solver.load(convection(9, 9, 9))));
    Argument s = solver.argument(Values(9), 3);
    EXPECT_TRUE(solver.gave(arborlu_get_schur(solver.handle(), &s)));
    return s.result();
  };
  for (const arborlu_scalar scalar : all_scalars)
    EXPECT_LT(
        relative_difference(complement(compressing(GetParam(), scalar)), complement({scalar, GetParam()})),
        is_single_scalar(scalar) ? 1e-4 : 1e-11)
        << scalar;
}

// The Laplacian of a binary tree is singular. Single precision rounds its weights down and its diagonal up,
// and those errors add up to a last pivot of ordinary size.
TEST_P(Compressed, ShowANullVectorThatRoundingHidesFromThePivots) {
  constexpr double weight = 1 + 0.49 * std::numeric_limits<float>::epsilon();
  System a{(1 << 19) - 1, {}, ARBORLU_SYMMETRIC};
  for (int i = 0; i < a.n; ++i) {
    if (i > 0) a.add_pair(i, (i - 1) / 2, -weight);
    a.add(i, i, weight * ((i > 0 ? 1 : 0) + (2 * i + 1 < a.n ? 2 : 0)));
  }
  Subject solver = compressing(GetParam(), ARBORLU_DOUBLE, 0, 0);
  if (!is_alone(solver)) GTEST_SKIP() << "the ranks would each hold this large matrix";
  ASSERT_TRUE(solver.gave(solver.load(a)));
  std::array<std::int64_t, 3> counts{};
  EXPECT_TRUE(solver.gave(arborlu_get_inertia(solver.handle(), counts.data())));
  EXPECT_EQ(counts, (std::array<std::int64_t, 3>{a.n - 1, 0, 1}));
}

// The fronts are too small to be compressed unasked, and the second matrix needs a search.
TEST(CompressedOnACpu, ReturnAfterExactOnesWereRefused) {
  for (const System& a : {convection(16, 16, 16), laplacian(16, 16, 16, -6, ARBORLU_SYMMETRIC)}) {
    Subject free = compressing(ARBORLU_DEVICE_CPU, ARBORLU_DOUBLE, 0, 0),
            solver = compressing(ARBORLU_DEVICE_CPU, ARBORLU_DOUBLE, 0, 0);
    if (!is_alone(solver)) GTEST_SKIP() << "the ranks' shares differ";
    for (Subject* each : {&free, &solver}) {
      ASSERT_TRUE(each->gave(each->load(a)));
      ASSERT_TRUE(each->solves(each->right_hand_side()));
    }
    solver.set(ARBORLU_OPTION_MEMORY_LIMIT,
               static_cast<std::int64_t>(1.1 * free.statistic(ARBORLU_STAT_PEAK_BYTES)));
    for (int refusals = 1; refusals <= 2; ++refusals) {
      std::array<double, 3> found{};
      for (int k = 0; k < refusals; ++k)
        EXPECT_TRUE(solver.gave(arborlu_get_determinant(solver.handle(), found.data(), &found[2]),
                                ARBORLU_OUT_OF_MEMORY));
      EXPECT_TRUE(solver.solves(solver.right_hand_side()));
      EXPECT_GT(tolerance_of(solver), 0);
    }
  }
}

// Analyses, and then allows this share of the exact factors less than the prediction.
void limit_memory(Subject& solver, const System& a, double share) {
  ASSERT_TRUE(solver.gave(solver.analyse(a)));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT,
             static_cast<std::int64_t>(solver.statistic(ARBORLU_STAT_PREDICTED_BYTES) -
                                       share * solver.statistic(ARBORLU_STAT_FACTOR_BYTES)));
}

TEST_P(Compressed, ComeUnaskedWhereExactFactorsDoNotFit) {
  const bool spills = GetParam() == ARBORLU_DEVICE_GPU;
  // A GPU must also make up for the workspace of its single-precision libraries.
  const System a = spills ? convection(20, 20, 130) : convection(12, 12, 60);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  solver.set(ARBORLU_OPTION_TILE_SIZE, spills ? 32 : 8);
  solver.set(ARBORLU_OPTION_REPAIR_LIMIT, 0);
  limit_memory(solver, a, 0.1);
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(solver.solves(solver.right_hand_side(9)));
  ASSERT_TRUE(solver.gave(solver.refactor(a)));
  EXPECT_GT(tolerance_of(solver), 0);
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
  if (!is_alone(solver)) return;
  EXPECT_TRUE(solver.gave(arborlu_prepare_enqueue(solver.handle(), ARBORLU_NO_TRANSPOSE, 1),
                          ARBORLU_OUT_OF_MEMORY, "exact factors"));

  // A caller that did not ask for compression expects full precision of an unchecked solve.
  Argument x = solver.argument(solver.right_hand_side(), a.n);
  EXPECT_TRUE(solver.gave(arborlu_apply_factors(solver.handle(), ARBORLU_NO_TRANSPOSE, &x, &x),
                          spills ? ARBORLU_SUCCESS : ARBORLU_OUT_OF_MEMORY));
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
  EXPECT_LT(error_of_factors(solver, 1, ARBORLU_NO_TRANSPOSE), 1e-12);

  solver.set(ARBORLU_OPTION_COMPRESS, ARBORLU_NEVER);
  limit_memory(solver, a, 0.1);
  EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle()), spills ? ARBORLU_SUCCESS : ARBORLU_OUT_OF_MEMORY));
  EXPECT_EQ(tolerance_of(solver), 0);
}

TEST_P(Compressed, DoNotComeUnaskedToACallThatNeedsExactOnes) {
  const System a = convection(12, 12, 60);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  solver.set(ARBORLU_OPTION_TILE_SIZE, 8);
  // A strict threshold makes a half solve search for pivots, and then plan again.
  arborlu_set_real_option(solver.handle(), ARBORLU_REAL_OPTION_PIVOT_THRESHOLD, 0.3);
  ASSERT_TRUE(solver.gave(solver.load(a)));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT,
             static_cast<std::int64_t>(solver.statistic(ARBORLU_STAT_PREDICTED_BYTES) -
                                       solver.statistic(ARBORLU_STAT_FACTOR_BYTES) / 10));
  Argument x = solver.argument(solver.right_hand_side(), a.n);
  const arborlu_status status =
      arborlu_solve_factor(solver.handle(), ARBORLU_FACTOR_L, ARBORLU_NO_TRANSPOSE, &x, &x);
  EXPECT_TRUE(status == ARBORLU_OUT_OF_MEMORY || solver.statistic(ARBORLU_STAT_SPILLED_BYTES) > 0)
      << solver.message();
  EXPECT_EQ(tolerance_of(solver), 0);
}

// No tile has a low rank at this tolerance, which shows only while the factors are made. Those must be far
// larger than A, since a GPU gives them the room in which it sorted A's entries.
TEST_P(Compressed, ThatDoNotFitEitherSpillOrAreRefused) {
  const bool spills = GetParam() == ARBORLU_DEVICE_GPU;
  const System a = spills ? convection(20, 20, 130) : convection(12, 12, 60);
  Subject solver(ARBORLU_FLOAT, GetParam());
  if (!is_alone(solver)) GTEST_SKIP() << "the ranks' shares differ";
  solver.set(ARBORLU_OPTION_TILE_SIZE, spills ? 32 : 8);
  arborlu_set_real_option(solver.handle(), ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE, 1e-30);
  limit_memory(solver, a, 0.4);
  EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle()), spills ? ARBORLU_SUCCESS : ARBORLU_OUT_OF_MEMORY,
                          spills ? "" : "did not fit either"));
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
  EXPECT_TRUE(solver.refactors_and_solves(a));
  EXPECT_EQ(tolerance_of(solver), 0);
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_SPILLED_BYTES) > 0, spills);
}

TEST_P(Compressed, FitTheirPredictionEvenIfNoTileShrinks) {
  const System a = block_diagonal(random_dominant(150, 150, 1), 4);
  Subject solver = compressing(GetParam());
  limit_memory(solver, a, 0);
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(solver.gave(solver.refactor(a)));
  EXPECT_TRUE(solver.solves(solver.right_hand_side()));
  EXPECT_GT(tolerance_of(solver), 0);
}

TEST_P(Compressed, EndWhenCallsAreEnqueued) {
  Subject solver = compressing(GetParam());
  if (!is_alone(solver)) GTEST_SKIP() << "a grid cannot enqueue";
  ASSERT_TRUE(solver.gave(solver.load(convection(8, 8, 8))));
  EXPECT_TRUE(solver.gave(arborlu_prepare_enqueue(solver.handle(), ARBORLU_NO_TRANSPOSE, 1)));
  EXPECT_EQ(solver.statistic(ARBORLU_STAT_MIXED), 0);
}

// The loading solver has tiles of another size, and must take those of the file.
TEST_P(Compressed, AreSavedAsTheyAre) {
  std::vector<System> systems = meshes(8);
  for (const Named& named : factor_cases()) systems.push_back(named.a);
  for (std::size_t k = 0; k < systems.size(); ++k) {
    SCOPED_TRACE(k);
    Subject solver = compressing(GetParam(), all_scalars.at(k % all_scalars.size()), 1e-3);
    const Subject loaded(solver.scalar, GetParam());
    ASSERT_TRUE(solver.gave(solver.load(systems[k])));
    const Bytes bytes = saved_bytes(solver);
    ASSERT_TRUE(loaded.gave(load_bytes(loaded, bytes)));
    EXPECT_EQ(tolerance_of(loaded), 1e-3);
    const Values b = solver.right_hand_side();
    EXPECT_TRUE(solver.accepts(loaded.solve(b), b));
    if (!is_alone(solver)) continue;
    EXPECT_TRUE(saved_bytes(loaded) == bytes);
    EXPECT_TRUE(loaded.solve(b).x == solver.solve(b).x);
    EXPECT_EQ(loaded.statistic(ARBORLU_STAT_FACTOR_BYTES), solver.statistic(ARBORLU_STAT_FACTOR_BYTES));
  }
}

// The checksums are made right again, so that the changes reach the checks behind them.
TEST(CompressedSavedBytes, NoChangeOfTheTilesGivesAWrongSolution) {
  Subject solver = compressing(ARBORLU_DEVICE_CPU, ARBORLU_DOUBLE, 0.1, 3);
  if (!is_alone(solver)) GTEST_SKIP() << "a grid saves no tiles";
  ASSERT_TRUE(solver.gave(solver.load(convection(4, 4, 3))));
  const Bytes sound = saved_bytes(solver);
  const std::string_view text(reinterpret_cast<const char*>(sound.data()), sound.size());
  int refusals = 0;
  for (std::size_t place = text.find("CUTS"); place < text.find("TILE") + 150; ++place)
    for (const int change : {1, 255}) {
      Bytes changed = sound;
      changed[place] = static_cast<std::byte>(static_cast<int>(changed[place]) + change);
      const arborlu_status status = load_bytes(solver, sealed(changed));
      refusals += status == ARBORLU_INVALID_INPUT ? 1 : 0;
      ASSERT_TRUE(status == ARBORLU_INVALID_INPUT || solver.solves(solver.right_hand_side())) << place;
    }
  EXPECT_GT(refusals, 100);
}

}  // namespace
}  // namespace arborlu::test
