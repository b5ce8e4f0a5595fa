// The layout of factors and updates, in the arena and in host memory.
#include <gtest/gtest.h>

#include "plan/samples.h"

namespace arborlu::detail {
namespace {

// Part of the arena, which is in use from the start of one moment to the end of another.
struct Region {
  Count begin, size;
  Moment birth, death;
  Index front;
  const char* name;
};

bool is_padded(const Plan& plan, const Front& front) { return front.size > plan.tuning.fused_sizes.back(); }

std::vector<Region> regions_of(const Plan& plan) {
  std::vector<Moment> moments = moments_of(plan.schedule);
  for (const Plan::Band& band : plan.bands)  // Its levels have no barriers between them.
    for (Moment& moment : moments)
      if (moment.level >= band.levels.begin && moment.level < band.levels.end)
        moment.level = band.levels.begin;
  const Moment never{std::numeric_limits<Index>::max(), none, none};
  std::vector<bool> is_wide(plan.fronts.size(), false);
  for (const Batch& batch : plan.schedule.batches) is_wide[plan.fronts[batch.fronts.begin].id] = batch.wide;
  std::vector<Region> regions;
  for (const Front& front : plan.fronts) {
    const Moment birth = moments[front.id];
    const auto add = [&](const char* name, Count begin, Count size, Moment death) {
      if (size > 0) regions.push_back({begin, size, birth, death, front.id, name});
    };
    // Spilled factors are copied out during the whole of the next level.
    const Moment copied = plan.spills.empty() ? never : Moment{birth.level + 1, none, none};
    const Index parent = plan.tree->parent[front.id];
    add("lower", front.lower, Count{front.ld} * front.pivots, copied);
    add("update", front.update, front.update_size(), parent == none ? never : moments[parent]);
    if (!is_symmetric(plan.symmetry))
      add("upper", front.upper, Count{front.update_ld} * front.pivots, copied);
    else if (front.upper != front.lower)
      add("scratch", front.upper, Count{is_wide[front.id] ? front.update_ld : front.ld} * front.pivots,
          birth);
  }
  std::sort(regions.begin(), regions.end(),
            [](const Region& a, const Region& b) { return a.begin < b.begin; });
  return regions;
}

TEST(Arena, RegionsThatAreLiveTogetherNeverOverlap) {
  Count reused = 0;
  for_each_plan([&](const Plan& plan, const Pattern& /*a*/) {
    const std::vector<Region> regions = regions_of(plan);
    for (auto a = regions.begin(); a != regions.end(); ++a) {
      ASSERT_TRUE(a->begin >= 0 && a->begin + a->size <= plan.arena_size) << a->name << " of " << a->front;
      for (auto b = a + 1; b != regions.end() && b->begin < a->begin + a->size; ++b, ++reused)
        if (!a->death.precedes(b->birth) && !b->death.precedes(a->birth))
          FAIL() << a->name << " of " << a->front << " overlaps " << b->name << " of " << b->front;
    }
  });
  EXPECT_GT(reused, 0);
}

TEST(Arena, APackedUpdateHoldsItsLowerTriangleInAboutHalfOfTheSquare) {
  for (Index size = 1; size < 200; ++size) {
    Front front{};
    front.size = front.update_ld = size;
    front.packing = Packing::packed;
    Count next = 0;
    for (Index j = 0; j < size; ++j) {
      ASSERT_GE(front.update_column(j) + j, next);
      next = front.update_column(j) + size;
    }
    ASSERT_EQ(front.update_size(), next);
    ASSERT_LE(next, size * (size + 4) / 2);
  }
}

TEST(Arena, ARunReusesTheMemoryOfTheUpdatesThatItHasConsumed) {
  Tuning tuning;
  tuning.fused_sizes = {8};
  const auto workspace = [&](Index fronts) {
    const Pattern empty{Array<Count>(fronts + 1, 0), {}};
    const Plan plan = make_plan(std::make_shared<Tree>(make_chain(fronts)), empty, Symmetry::general, tuning);
    return plan.arena_size - plan.factor_size;
  };
  EXPECT_EQ(workspace(5000), workspace(500));
}

TEST(Arena, LeadingDimensionsHoldTheirRowsAndLargeFrontsAreAligned) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    for (const Front& front : plan.fronts) {
      ASSERT_TRUE(front.ld >= front.size && front.update_ld >= front.updates());
      if (!is_padded(plan, front)) {
        ASSERT_TRUE(front.ld == front.size && front.update_ld == front.updates());
        continue;
      }
      ASSERT_TRUE(front.lower % arena_alignment == 0 && front.upper % arena_alignment == 0);
      ASSERT_TRUE(front.ld % 4 == 0 && front.update_ld % 4 == 0 && front.update % 4 == 0);
    }
  });
}

TEST(Arena, EachLevelsFactorsLieInTheRangeThatIsSavedForIt) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    const bool spills = plan.tuning.spill_group > 0;
    ASSERT_EQ(plan.spills.size(), spills ? plan.schedule.levels.size() : 0);
    ASSERT_EQ(plan.spilled_size, spills ? plan.factor_size : 0);
    for (const Region& region : regions_of(plan)) {
      if (region.name != std::string_view("lower") && region.name != std::string_view("upper")) continue;
      const Plan::Spill range =
          spills ? plan.spills[region.birth.level] : Plan::Spill{0, 0, plan.factor_size};
      ASSERT_TRUE(region.begin >= range.arena && region.begin + region.size <= range.arena + range.size);
    }
  });
}

// A sweep reads one level while the next is restored, whichever way it goes.
TEST(Arena, SpilledLevelsFillTheHostAndNeighboursShareNoMemory) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    Count host = 0;
    Plan::Spill last{};
    for (const Plan::Spill& spill : plan.spills) {
      ASSERT_EQ(spill.host, std::exchange(host, host + spill.size));
      ASSERT_TRUE(spill.arena >= 0 && spill.arena + spill.size <= plan.arena_size);
      ASSERT_TRUE(spill.arena >= last.arena + last.size || last.arena >= spill.arena + spill.size);
      last = spill;
    }
    ASSERT_EQ(host, plan.spilled_size);
  });
}

TEST(Arena, NoSpillingPlanIsSmallerThanItsLargestFront) {
  for (int seed = 4; seed < 24; ++seed) {
    const Sample sample = make_sample(seed);
    const Plan plan = make_plan(sample.tree, sample.a, sample.symmetry, sample.tuning);
    Count largest = 0;
    for (const Region& region : regions_of(plan)) largest = std::max(largest, region.size);
    for (const Count limit : {largest - 1, Count{0}, Count{-5}})
      EXPECT_FALSE(make_spilling_plan(plan, limit));
  }
}

}  // namespace
}  // namespace arborlu::detail
