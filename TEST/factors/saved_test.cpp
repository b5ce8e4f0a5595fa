// A loaded solver is the one that was saved, and no other bytes load.
#include <algorithm>
#include <cstring>
#include <span>

#include "factors/cases.h"
#include "factors/sealing.h"
#include "io/scratch.h"
#include "support/applications.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Saved);

// A solver like the subjects, which take turns in their tile size.
Subject twin(const Subject& solver, arborlu_device device, int tile = 0) {
  Subject other(solver.scalar, device);
  other.set(ARBORLU_OPTION_TILE_SIZE, tile);
  return other;
}

arborlu_status refactor(const CheckedSolver& solver, const System& a,
                        arborlu_scalar scalar = ARBORLU_DOUBLE) {
  return arborlu_refactor(solver.handle(), pack(a.values(), scalar).data(), ARBORLU_HOST_MEMORY);
}

void check_same_solutions(const Subject& saved, const Subject& loaded) {
  for (const arborlu_operation operation : all_operations) {
    const Values b = saved.right_hand_side(1 + 4 * operation, operation);
    const Solution first = saved.solve(b, operation), second = loaded.solve(b, operation);
    EXPECT_TRUE(saved.accepts(first, b, operation));
    EXPECT_TRUE(loaded.gave(second.status) && first.x == second.x) << "operation " << operation;
  }
}

TEST_P(Saved, GivesTheSameBitsNowAndAfterNewValues) {
  for (const auto& [name, a] : factor_cases())
    for (const int tile : {0, 6})
      for_each_subject(GetParam(), [&, &name = name, &a = a](Subject& solver) {
        SCOPED_TRACE(name);
        solver.set(ARBORLU_OPTION_TILE_SIZE, tile);
        ASSERT_TRUE(solver.gave(solver.load(a)));
        const Subject loaded = twin(solver, GetParam(), tile), analysed = twin(solver, GetParam(), tile);
        const Bytes bytes = saved_bytes(solver);
        ASSERT_TRUE(loaded.gave(load_bytes(loaded, bytes)));
        EXPECT_TRUE(saved_bytes(loaded) == bytes);
        check_same_solutions(solver, loaded);

        ASSERT_TRUE(analysed.gave(load_bytes(analysed, saved_bytes(solver, ARBORLU_SAVE_ANALYSIS))));
        EXPECT_TRUE(analysed.gave(arborlu_factor(analysed.handle()), ARBORLU_INVALID_INPUT, "no values"));
        ASSERT_TRUE(solver.gave(solver.refactor(times(a, 1.5))));
        for (const Subject* other : {&loaded, &analysed})
          ASSERT_TRUE(other->gave(refactor(*other, solver.matrix(), solver.scalar)));
        EXPECT_TRUE(saved_bytes(analysed) == saved_bytes(solver));
        check_same_solutions(solver, loaded);
      });
}

// With --mpi the subjects are on a grid, and the others are not. Only rank 0 has a grid's bytes.
TEST_P(Saved, MovesBetweenDevicesTuningsAndGrids) {
  for_each_case(GetParam(), [](Subject& solver) {
    const Bytes bytes = saved_bytes(solver);
    CheckedSolver alone(solver.scalar, ARBORLU_DEVICE_CPU);
    alone.set(ARBORLU_OPTION_TILE_SIZE, 4);
    const Values b = solver.right_hand_side(2);
    ASSERT_TRUE(alone.gave(alone.load(solver.matrix())));
    const Subject loaded = twin(solver, GetParam(), 5);
    ASSERT_TRUE(loaded.gave(load_bytes(loaded, saved_bytes(alone))));
    EXPECT_TRUE(solver.accepts(loaded.solve(b), b));
    EXPECT_LE(loaded.statistic(ARBORLU_STAT_REFINEMENTS), 2);
    if (bytes[0] == std::byte{0}) return;
    ASSERT_TRUE(alone.gave(load_bytes(alone, bytes)));
    EXPECT_TRUE(saved_bytes(alone) == bytes);
    EXPECT_TRUE(alone.solves(b));
    EXPECT_EQ(alone.statistic(ARBORLU_STAT_SEARCHES), 0);
  });
}

TEST_P(Saved, KeepsWhatRepairsAndVerdictsMade) {
  const System structurally_singular{3, {{0, 0, 1}, {1, 0, 1}, {2, 2, 1}}};
  for (const System& a : {periodic_shooting(200), free_truss(4, 3, 1), repeated_constraints(6),
                          structurally_singular, System{}}) {
    Subject solver(ARBORLU_DOUBLE, GetParam());
    solver.load(a);
    const Values b = solver.right_hand_side();
    solver.solve(b);
    const Subject loaded = twin(solver, GetParam());
    ASSERT_TRUE(loaded.gave(load_bytes(loaded, saved_bytes(solver))));
    const Solution first = solver.solve(b), second = loaded.solve(b);
    EXPECT_TRUE(loaded.gave(second.status, first.status));
    EXPECT_TRUE(first.x == second.x) << a.n;
    std::int64_t ranks[2] = {-1, -2};
    EXPECT_EQ(arborlu_get_rank(solver.handle(), ranks), arborlu_get_rank(loaded.handle(), ranks + 1));
    EXPECT_EQ(ranks[0], ranks[1]);
  }
}

TEST_P(Saved, KeepsSchurUnknownsAndTheUsersOrder) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  const std::vector<int> kept{7, 2, 11}, order = Random(1).permutation(25);
  arborlu_set_schur_unknowns(solver.handle(), 3, kept.data(), ARBORLU_INT32, 0);
  arborlu_set_permutation(solver.handle(), 25, order.data(), ARBORLU_INT32, 0);
  ASSERT_TRUE(solver.gave(solver.load(convection(5, 5))));
  Subject loaded = twin(solver, GetParam());
  ASSERT_TRUE(loaded.gave(load_bytes(loaded, saved_bytes(solver))));
  Argument first = solver.argument(Values(9), 3), second = solver.argument(Values(9, 1), 3);
  ASSERT_TRUE(solver.gave(arborlu_get_schur(solver.handle(), &first)));
  ASSERT_TRUE(loaded.gave(arborlu_get_schur(loaded.handle(), &second)));
  EXPECT_TRUE(first.result() == second.result());
  ASSERT_TRUE(loaded.gave(loaded.load(convection(3))));  // Its own options are as they were.
  EXPECT_TRUE(loaded.solves(loaded.right_hand_side()));
}

TEST_P(Saved, KeepsBatchesWithTheirFailedMembers) {
  const System weak = random_weak(20, 3, 0, 1);
  const System three = side_by_side(side_by_side(weak, times(weak, 0)), times(weak, 2));
  const Input inputs[] = {
      {weak, ARBORLU_DOUBLE}, {times(weak, 0), ARBORLU_DOUBLE}, {convection(5, 4), ARBORLU_DOUBLE}};
  const arborlu_matrix members[] = {inputs[0].view(), inputs[1].view(), inputs[2].view()};
  const Bytes values = pack(three.values(), ARBORLU_DOUBLE);
  arborlu_matrix uniform = members[0];
  uniform.values = values.data();
  for (const bool is_uniform : {false, true}) {
    const CheckedSolver solver = make_solver(), loaded = make_solver();
    ASSERT_TRUE(solver.gave(is_uniform ? arborlu_analyse_uniform_batch(solver.handle(), 3, &uniform)
                                       : arborlu_analyse_batch(solver.handle(), 3, members)));
    ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle()), ARBORLU_SINGULAR));
    ASSERT_TRUE(loaded.gave(load_bytes(loaded, saved_bytes(solver))));
    Bytes x[2];
    for (const int k : {0, 1}) {
      x[k] = pack(random_values(60, 1), ARBORLU_DOUBLE);
      const arborlu_dense both{x[k].data(), 1, 0, ARBORLU_HOST_MEMORY};
      const CheckedSolver& own = k == 0 ? solver : loaded;
      EXPECT_TRUE(own.gave(arborlu_solve(own.handle(), ARBORLU_NO_TRANSPOSE, &both, &both), ARBORLU_SINGULAR,
                           "1 of 3 members failed. Member 1"));
    }
    EXPECT_TRUE(x[0] == x[1]);
  }
}

TEST_P(Saved, GivesItsMatrixBack) {
  System a = shuffled(convection(3, 3), 1);
  a.entries.push_back(a.entries[0]);
  CheckedSolver solver = make_solver();
  ASSERT_TRUE(solver.gave(solver.load(a, {.index_type = ARBORLU_INT64, .base = 1})));
  const CheckedSolver loaded = make_solver();
  ASSERT_TRUE(loaded.gave(load_bytes(loaded, saved_bytes(solver))));
  arborlu_matrix found{};
  ASSERT_TRUE(loaded.gave(arborlu_get_matrix(loaded.handle(), &found)));
  a.entries.front().value *= 2;
  a.entries.back().value = 0;
  const Input expected(a, ARBORLU_DOUBLE, {.base = 1});
  ASSERT_EQ(found.entries, std::ssize(a.entries));
  EXPECT_EQ(std::memcmp(found.rows, expected.rows.data(), expected.rows.size()), 0);
  EXPECT_EQ(std::memcmp(found.columns, expected.columns.data(), expected.columns.size()), 0);
  EXPECT_EQ(std::memcmp(found.values, expected.values.data(), expected.values.size()), 0);
}

TEST_P(Saved, SpilledFactorsAreSavedAndLoadedAsAnyOthers) {
  if (GetParam() != ARBORLU_DEVICE_GPU) GTEST_SKIP() << "only a GPU spills";
  for (const System& a : {convection(13, 13, 130), positive_definite(13, 13, 130, 1)}) {
    Subject roomy(ARBORLU_DOUBLE, GetParam()), spilled(ARBORLU_DOUBLE, GetParam());
    ASSERT_TRUE(roomy.gave(roomy.load(a)));
    ASSERT_TRUE(spills(spilled, a));
    const Bytes bytes = saved_bytes(roomy);
    EXPECT_TRUE(saved_bytes(spilled) == bytes);
    ASSERT_TRUE(spilled.gave(load_bytes(spilled, bytes)));
    EXPECT_GT(spilled.statistic(ARBORLU_STAT_SPILLED_BYTES), 0);
    spilled.set(ARBORLU_OPTION_MEMORY_LIMIT, 0);
    check_same_solutions(roomy, spilled);
  }
}

class SavedBytes : public testing::Test {
 protected:
  SavedBytes() {
    EXPECT_TRUE(solver.gave(solver.load(random_weak(9, 2, 0, 1))));
    bytes = saved_bytes(solver);
  }
  testing::AssertionResult is_refused(const Bytes& given, const std::string& words) const {
    return solver.gave(load_bytes(solver, given), ARBORLU_INVALID_INPUT, words);
  }

  CheckedSolver solver{ARBORLU_DOUBLE, ARBORLU_DEVICE_CPU};
  Bytes bytes;
};

TEST_F(SavedBytes, EveryTruncationAndEveryChangedByteIsRefused) {
  for (std::size_t k = 1; k < bytes.size(); ++k) {
    ASSERT_TRUE(is_refused({bytes.begin(), bytes.begin() + k}, "truncated")) << k;
    Bytes changed = bytes;
    changed[k] ^= std::byte{1} << k % 8;
    ASSERT_TRUE(is_refused(changed, k < 8 ? "signature" : "damaged")) << k;
  }
  EXPECT_TRUE(is_refused({}, "signature"));
  ASSERT_TRUE(solver.gave(load_bytes(solver, bytes)));
  EXPECT_TRUE(solver.solves());
}

TEST_F(SavedBytes, ANewerFormatAndAnotherScalarAreNamed) {
  const CheckedSolver other(ARBORLU_COMPLEX_FLOAT, ARBORLU_DEVICE_CPU);
  EXPECT_TRUE(other.gave(load_bytes(other, bytes), ARBORLU_INVALID_INPUT,
                         "are double, but this solver's are complex float"));
  bytes[8] = std::byte{3};
  EXPECT_TRUE(is_refused(sealed(bytes), "newer format 3"));
}

TEST_F(SavedBytes, ASectionThatALaterReleaseAddsIsSkipped) {
  const char section[] = "note\3\0\0\0\0\0\0\0abc____";
  for (const std::size_t place : {std::size_t{28}, bytes.size()}) {
    Bytes longer = bytes;
    longer.insert(longer.begin() + place, std::as_bytes(std::span(section)).begin(),
                  std::as_bytes(std::span(section)).end() - 1);
    EXPECT_TRUE(solver.gave(load_bytes(solver, sealed(longer))));
    longer[place] = std::byte{'N'};
    EXPECT_TRUE(is_refused(sealed(longer), "section"));
  }
}

// The checksums are made right again, so that the changes reach the checks behind them.
TEST_F(SavedBytes, WhateverLoadsGivesOnlyRightSolutions) {
  Random random(1);
  int loads = 0;
  for (const System& a : {random_weak(12, 2, 0, 1), saddle_point(8, 4, 1, ARBORLU_SYMMETRIC),
                          permuted_triangular(8, 2, 1), convection(7, 6)}) {
    ASSERT_TRUE(solver.gave(solver.load(a)));
    const Bytes sound = saved_bytes(solver);
    for (int trial = 0; trial < 1500; ++trial) {
      Bytes changed = sound;
      std::byte& byte = changed[28 + random.below(static_cast<int>(sound.size()) - 28)];
      byte = static_cast<std::byte>(trial % 3 == 0 ? random.below(256)
                                                   : static_cast<int>(byte) + (trial % 3 == 1 ? 1 : -1));
      const arborlu_status status = load_bytes(solver, sealed(changed));
      ASSERT_TRUE(status == ARBORLU_SUCCESS || status == ARBORLU_INVALID_INPUT) << solver.message();
      arborlu_matrix found{};
      if (status != ARBORLU_SUCCESS || arborlu_get_matrix(solver.handle(), &found) != ARBORLU_SUCCESS)
        continue;
      System loaded{static_cast<int>(found.n)};
      for (std::int64_t k = 0; k < found.entries; ++k)
        loaded.add(static_cast<const int*>(found.rows)[k] - found.base,
                   static_cast<const int*>(found.columns)[k] - found.base,
                   static_cast<const double*>(found.values)[k]);
      const Values b(a.n, 1);
      const Solution solution = solver.solve(b);
      if (solution.status != ARBORLU_SUCCESS) continue;
      ++loads;
      ASSERT_LT(backward_error(loaded, solution.x, b, ARBORLU_NO_TRANSPOSE, ARBORLU_DOUBLE), 1e-11) << trial;
    }
  }
  EXPECT_GT(loads, 1000);
}

TEST_F(SavedBytes, AFileIsReplacedWholeOrNotAtAll) {
  const Scratch files;
  const std::string path = files.path() + "/a.gz";
  ASSERT_TRUE(solver.gave(arborlu_save(solver.handle(), ARBORLU_SAVE_FACTORS, path.c_str())));
  EXPECT_EQ(files.read("a.gz"), std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  arborlu_release_factors(solver.handle());
  EXPECT_TRUE(solver.gave(arborlu_save(solver.handle(), ARBORLU_SAVE_FACTORS, path.c_str()),
                          ARBORLU_INVALID_INPUT, "no factors"));
  ASSERT_TRUE(solver.gave(arborlu_load(solver.handle(), path.c_str())));
  EXPECT_TRUE(solver.solves());
  EXPECT_TRUE(solver.gave(arborlu_save(solver.handle(), ARBORLU_SAVE_FACTORS, (path + "/b").c_str()),
                          ARBORLU_IO_FAILURE));
  EXPECT_TRUE(
      solver.gave(arborlu_load(solver.handle(), (path + "2").c_str()), ARBORLU_INVALID_INPUT, "cannot open"));
  EXPECT_TRUE(solver.gave(arborlu_load(solver.handle(), files.path().c_str()), ARBORLU_INVALID_INPUT,
                          "regular file"));
  std::int64_t room = 10;
  EXPECT_TRUE(solver.gave(arborlu_save_to_memory(solver.handle(), ARBORLU_SAVE_FACTORS, bytes.data(), &room),
                          ARBORLU_INVALID_INPUT, "room for 10"));
  EXPECT_EQ(room, std::ssize(bytes));
}

}  // namespace
}  // namespace arborlu::test
