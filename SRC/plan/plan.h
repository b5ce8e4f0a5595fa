// A plan: every size, offset and index map that a factorization and its solves need.
#pragma once

#include <algorithm>
#include <memory>

#include "plan/front.h"

namespace arborlu::detail {

constexpr Count arena_alignment = 32;  // In scalars, so it is at least 128 bytes.

struct Plan {
  std::shared_ptr<const Tree> tree;
  Symmetry symmetry;
  Tuning tuning;
  std::shared_ptr<const Assembly> assembly;
  Schedule schedule;

  Array<Front> fronts;  // In the schedule's order.
  Array<Child> children;
  Index cuts = 0;                       // The length of TaskLists::row_cuts.
  Inboxes row_inboxes, column_inboxes;  // The second is empty where it would equal the first.
  Count inbox_slots = 0;

  Array<Block> blocks;
  std::vector<Range> steps;  // Each step is a range of `blocks`.

  // A band is the levels between two barriers, and reuses no memory. Its jobs run side by side. A job is one
  // batch, or several that are one list of tasks. A dense front's tasks only assemble its update, and
  // a wide one's its panels too.
  struct Job {
    Range batches;
    bool by_tasks;
  };
  struct Band {
    Range levels, jobs;
  };
  std::vector<Job> jobs;
  std::vector<Band> bands;

  // Both sizes are in scalars. The factors fill the start of the arena in the schedule's order. A root's
  // update is never overwritten.
  Count factor_size = 0, arena_size = 0;

  // Where one level's factors lie in the arena and in host memory. They stay in the arena during their own
  // level and the next, while they are copied out.
  struct Spill {
    Count arena, host, size;
  };
  std::vector<Spill> spills;  // One for each level, or none at all if the factors stay in the arena.
  Count spilled_size = 0;     // The scalars in host memory. A grid adds those of its shared fronts.

  // Whether one of the front's pivots is null or 2 x 2.
  bool has_special_pivots(const Front& front) const {
    if (tree->kinds.empty()) return false;
    const auto begin = tree->kinds.begin() + front.first;
    return std::any_of(begin, begin + front.pivots, [](PivotKind kind) { return kind != PivotKind::single; });
  }

  // The vendors' kernels for a wide block are those of L U and Cholesky, with ordinary pivots.
  bool is_wide(const Front& front) const {
    return front.pivots >= tuning.wide_pivots && !has_special_pivots(front) &&
           (symmetry == Symmetry::general || symmetry == Symmetry::definite);
  }
};

}  // namespace arborlu::detail
