// The repair ladder, as a table.
#include "system/repair.h"

#include <gtest/gtest.h>

#include <cmath>

namespace arborlu::detail {
namespace {

constexpr Circumstances usual{.mixed = false, .definite = false, .may_augment = true, .repair_limit = none};
constexpr Circumstances mixed{.mixed = true, .definite = false, .may_augment = true, .repair_limit = none};
constexpr Circumstances definite{.mixed = false, .definite = true, .may_augment = true, .repair_limit = none};
constexpr Circumstances inner{.mixed = false, .definite = false, .may_augment = false, .repair_limit = none};
constexpr Circumstances limited{.mixed = true, .definite = false, .may_augment = true, .repair_limit = 1};

constexpr Circumstances blocks{
    .mixed = false, .definite = false, .may_augment = true, .repair_limit = none, .has_blocks = true};

constexpr Circumstances loose{
    .mixed = true, .definite = false, .may_augment = true, .repair_limit = 1, .may_tighten = true};
constexpr Circumstances unasked{
    .mixed = true, .definite = false, .may_augment = true, .repair_limit = 0, .is_unasked = true};

constexpr Repair first{Repair::search, 0, 1e-4, ScalingMethod::automatic, true};
constexpr Repair second{Repair::search, 1, 0.01, ScalingMethod::matching, true};
constexpr Repair second_strict{Repair::search, 1, 0.01, ScalingMethod::matching, false};
constexpr Repair second_generous{Repair::search, 1, 0.01, ScalingMethod::matching, true, wide_null_margin};
constexpr Repair third{Repair::search, 2, 0.1, ScalingMethod::equilibration, true};
constexpr Repair fourth{Repair::search, 3, 0.3, ScalingMethod::matching, false};
constexpr Repair third_from_means{Repair::search, 2, 0.1, ScalingMethod::from_means, true};
constexpr Repair fourth_from_means{Repair::search, 3, 0.3, ScalingMethod::from_means, true};

struct Row {
  Symptom symptom;
  History history;
  Circumstances circumstances;
  Repair expected;
};

TEST(Ladder, BlamesTheMembersWhosePivotsAreBad) {
  struct Case {
    double smallest, largest;
    bool broke_down, is_bad;
  };
  for (const Case& row : {Case{1e-17, 1, false, true},
                          {1e-14, 1e9, false, false},
                          {1e-4, 0.01, true, true},
                          {1, 1e4, true, true},
                          {NAN, 1, true, true},
                          {0.5, 20, true, false}})
    EXPECT_EQ(has_bad_pivot({0, row.smallest, row.largest}, row.broke_down, 1e-15), row.is_bad)
        << row.smallest;
}

TEST(Ladder, FollowsItsTable) {
  using enum Symptom;
  const std::vector<Row> table{
      {Symptom::none, {}, mixed, {}},
      {breakdown, {}, usual, first},
      {breakdown, {}, mixed, first},
      {breakdown, {.repairs = 1}, limited, first},
      {breakdown, {.searches = 1}, usual, {}},
      {inaccurate, {}, usual, first},
      {inaccurate, {.searches = 1}, usual, second},
      {inaccurate, {.searches = 1, .keeps_small_pivots = true}, usual, second_strict},
      {inaccurate, {.searches = 2}, usual, third},
      {inaccurate, {.searches = 3}, usual, fourth},
      {inaccurate, {.searches = 4}, usual, {Repair::augment}},
      {inaccurate, {.searches = 4}, inner, {}},
      {inaccurate, {.searches = 4, .augmented = true}, usual, {}},
      {inaccurate, {.was_augmented = true}, usual, {Repair::augment}},
      {inaccurate, {.searches = 1}, blocks, second},
      {inaccurate, {.searches = 2}, blocks, {Repair::join_blocks}},
      {unstable, {}, blocks, first},
      {false_null_pivots, {.searches = 1}, blocks, {Repair::join_blocks}},
      {inaccurate, {}, mixed, {Repair::promote}},
      {inaccurate, {}, limited, {Repair::promote}},
      {inaccurate, {.repairs = 1}, limited, {}},
      {inaccurate, {}, loose, {Repair::tighten}},
      {imprecise, {}, loose, {Repair::tighten}},
      {doubtful, {}, loose, {Repair::promote}},
      {inaccurate, {.repairs = 1}, loose, {}},
      {inaccurate, {}, unasked, {Repair::promote}},
      {inaccurate, {}, definite, {Repair::rescale}},
      {inaccurate, {.scaled = true}, definite, {}},
      {imprecise, {.was_augmented = true}, usual, first},
      {imprecise, {.searches = 4}, usual, {}},
      {doubtful, {}, usual, {Repair::rescale}},
      {doubtful, {.scaled = true}, usual, {}},
      {doubtful, {.scaled = true}, mixed, {Repair::promote}},
      {unstable, {.searches = 1, .threshold = 1e-4}, usual, second},
      {unstable, {.searches = 1, .threshold = 0.01}, usual, {}},
      {missed_null_pivot, {.searches = 1}, blocks, {Repair::join_blocks}},
      {missed_null_pivot, {.searches = 1}, usual, second_generous},
      {missed_null_pivot, {.searches = 1, .keeps_small_pivots = true}, usual, second_strict},
      {missed_null_pivot, {.searches = 4}, usual, {}},
      {false_null_pivots, {}, usual, first},
      {false_null_pivots, {.searches = 1}, usual, second_strict},
      {coupled, {}, usual, third_from_means},
      {coupled, {.searches = 2, .keeps_small_pivots = true}, usual, third_from_means},
      {coupled, {.searches = 3}, usual, fourth_from_means},
      {coupled, {.searches = 4}, usual, {}},
      {coupled, {.searches = 1}, blocks, {Repair::join_blocks}},
      {coupled, {}, definite, {}},
      {not_definite, {}, definite, {Repair::rescale}},
      {not_definite, {.scaled = true}, mixed, {Repair::promote}},
      {not_definite, {.scaled = true}, definite, {}},
  };
  for (std::size_t k = 0; k < table.size(); ++k)
    EXPECT_TRUE(next_repair(table[k].symptom, table[k].history, table[k].circumstances) == table[k].expected)
        << "row " << k;
}

TEST(Ladder, EndsWhateverTheSymptom) {
  using enum Symptom;
  for (const Symptom symptom : {breakdown, inaccurate, imprecise, doubtful, unstable, false_null_pivots,
                                missed_null_pivot, coupled, not_definite})
    for (Circumstances circumstances : {usual, mixed, definite, inner, limited}) {
      History history;
      for (; history.repairs < 10; ++history.repairs) {
        const Repair next = next_repair(symptom, history, circumstances);
        if (next.kind == Repair::none) break;
        if (next.kind == Repair::promote) circumstances.mixed = false;
        if (next.kind == Repair::rescale || next.kind == Repair::search) history.scaled = true;
        if (next.kind == Repair::augment) history.augmented = true;
        if (next.kind == Repair::search)
          std::tie(history.searches, history.threshold) = std::pair(next.rung + 1, next.threshold);
      }
      EXPECT_LE(history.repairs, 6) << static_cast<int>(symptom);
    }
}

}  // namespace
}  // namespace arborlu::detail
