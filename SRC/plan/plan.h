// The plan phase: every size, offset and index map that a factorization and its solves need.
#pragma once

#include <memory>
#include <optional>

#include "plan/front.h"

namespace arborlu::detail {

constexpr Count arena_alignment = 32;  // Scalars: at least 128 bytes.

struct Plan {
  std::shared_ptr<const Tree> tree;
  Symmetry symmetry;
  Tuning tuning;
  std::shared_ptr<const Assembly> assembly;
  Schedule schedule;

  Array<Front> fronts;  // In the schedule's order.
  Array<Child> children;
  Array<Index> row_inverse, column_inverse;  // The second is empty where it equals the first,
  Inboxes row_inboxes, column_inboxes;       // and here too.
  Count inbox_slots = 0;

  Array<Block> blocks;
  std::vector<Range> steps;  // Of blocks.

  // In scalars. The factors fill the start of the arena in the schedule's order. A root's update stays to the
  // end.
  Count factor_size = 0, arena_size = 0;

  // Factors that spill are in the arena during their own level and the next, and then only in host memory.
  struct Spill {
    Count arena, host, size;
  };
  std::vector<Spill> spills;  // For each level, or empty.
  Count spilled_size = 0;     // In host memory. A grid adds its shared fronts.

  // Whether one of the front's pivots is null or 2 x 2, which the vendors' dense kernels cannot do.
  bool is_marked(const Front& front) const;
};

Plan make_plan(std::shared_ptr<const Tree> tree, const Pattern& a, Symmetry symmetry, const Tuning& tuning);

// The same arithmetic in an arena of at most this many scalars, with the factors in host memory. None if that
// is too little for the largest fronts.
std::optional<Plan> make_spilling_plan(const Plan& roomy, Count arena_limit);

}  // namespace arborlu::detail
