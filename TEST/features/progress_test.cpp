// The progress callback, and calls that it cancels.
#include <map>
#include <thread>

#include "features/batch.h"
#include "support/applications.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Progress);

struct Log {
  std::map<arborlu_phase, std::vector<double>> shares;
  int calls = 0, cancel_at = -1;
  std::thread::id thread = std::this_thread::get_id();

  void watch(const Subject& solver) {
    const auto callback = [](void* context, arborlu_phase phase, double share) {
      Log& log = *static_cast<Log*>(context);
      EXPECT_EQ(std::this_thread::get_id(), log.thread);
      log.shares[phase].push_back(share);
      return log.cancel_at >= 0 && log.calls++ >= log.cancel_at ? 1 : 0;
    };
    ASSERT_TRUE(solver.gave(arborlu_set_progress(solver.handle(), callback, this)));
  }
};

TEST_P(Progress, EachPhaseRisesFromNothingToAll) {
  const System a = cavity(60, ARBORLU_SYMMETRIC).a;
  Subject solver(ARBORLU_DOUBLE, GetParam());
  solver.set(ARBORLU_OPTION_TILE_SIZE, 16);
  Log log;
  log.watch(solver);
  ASSERT_TRUE(solver.gave(solver.load(a)));
  EXPECT_TRUE(solver.solves(solver.right_hand_side(130)));
  for (const arborlu_phase phase :
       {ARBORLU_PHASE_ANALYSIS, ARBORLU_PHASE_SEARCH, ARBORLU_PHASE_FACTOR, ARBORLU_PHASE_SOLVE}) {
    const std::vector<double>& shares = log.shares[phase];
    ASSERT_GE(shares.size(), 2) << phase;
    EXPECT_EQ(shares.front(), 0) << phase;
    EXPECT_EQ(shares.back(), 1) << phase;
    EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end(), [](double next, double last) {
      return next < last && next > 0;
    })) << phase;
    const bool has_steps =
        std::any_of(shares.begin(), shares.end(), [](double share) { return share > 0 && share < 1; });
    EXPECT_TRUE(has_steps || (phase == ARBORLU_PHASE_FACTOR && GetParam() == ARBORLU_DEVICE_GPU)) << phase;
  }
}

TEST_P(Progress, WatchingChangesNoBit) {
  const auto solve = [](bool watched) {
    Subject solver(ARBORLU_DOUBLE, GetParam());
    Log log;
    if (watched) log.watch(solver);
    EXPECT_TRUE(solver.gave(solver.load(convection(14, 14, 14))));
    EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle())));
    return solver.solve(solver.right_hand_side()).x;
  };
  EXPECT_TRUE(solve(true) == solve(false));
}

// Ranks see different numbers of reports, so the test goes by the status, which they share.
TEST_P(Progress, ACallMayBeCancelledAtAnyReportAndThenRepeated) {
  const System a = saddle_point(300, 120, 1, ARBORLU_SYMMETRIC);
  const Values b = multiply(a, random_values(a.n, 1));
  int cancelled = 0;
  for (int point = 0, before = -1; cancelled > before; point += 1 + point / 8) {
    before = cancelled;
    Subject solver(ARBORLU_COMPLEX_DOUBLE, GetParam());
    solver.set(ARBORLU_OPTION_TILE_SIZE, 16);
    Log log{.shares = {}, .cancel_at = point};
    log.watch(solver);
    const auto complete = [&](auto call) {
      arborlu_status status = call();
      if (status == ARBORLU_CANCELLED) {
        EXPECT_TRUE(solver.gave(status, ARBORLU_CANCELLED, "callback"));
        ++cancelled;
        log.cancel_at = -1;
        status = call();
      }
      EXPECT_TRUE(solver.gave(status)) << point;
    };
    complete([&] { return solver.analyse(a); });
    complete([&] { return arborlu_factor(solver.handle()); });
    complete([&] { return solver.solve(b).status; });
    log.cancel_at = -1;
    EXPECT_TRUE(solver.solves(b)) << point;
  }
  EXPECT_GE(cancelled, 8);
}

TEST_P(Progress, ACancelledRefactorizationKeepsItsValues) {
  const System a = convection(9, 9), next = scaled(a, 3, 3, 1);
  const Values b = random_values(a.n, 1);
  Subject solver(ARBORLU_DOUBLE, GetParam());
  ASSERT_TRUE(solver.gave(solver.load(a)));
  Log log{.shares = {}, .cancel_at = 0};
  log.watch(solver);
  EXPECT_TRUE(solver.gave(solver.refactor(next), ARBORLU_CANCELLED));
  log.cancel_at = -1;
  EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(solver.solves(b));
}

TEST_P(Progress, ACancelledBatchSaysSoForEachMember) {
  Subject solver(ARBORLU_DOUBLE, GetParam());
  Batch batch(solver);
  ASSERT_TRUE(solver.gave(batch.analyse(Systems(5, convection(6, 6)), true)));
  Log log{.shares = {}, .cancel_at = 0};
  log.watch(solver);
  EXPECT_TRUE(solver.gave(arborlu_factor(solver.handle()), ARBORLU_CANCELLED));
  EXPECT_EQ(solver.members().statuses, Statuses(5, ARBORLU_CANCELLED));
  ASSERT_TRUE(solver.gave(arborlu_set_progress(solver.handle(), nullptr, nullptr)));
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  EXPECT_TRUE(batch.solves(batch.random_rhs(1)));
}

}  // namespace
}  // namespace arborlu::test
