// The drivers of a rank's shared fronts.
#pragma once

#include "CplusplusFactor/grid/rank_plan.h"

namespace arborlu::detail {

// After the rank's subtrees, whose updates are in the arena.
void factor_shared_fronts(const RankPlan& plan, Kernels& kernels, Post& post, Address arena);

// The memory of a solve. Its work arrays are those of Sweep, taken as matrices of `width` rows.
struct SolveMemory {
  Address arena;
  Address x;        // From the first shared position on.
  Address inbox;    // With the contributions of the subtrees' roots.
  Address scratch;  // Of solve_scratch_rows() times the width.
  Index width;
};

Count solve_scratch_rows(const RankPlan& plan);

// Between the two sweeps of the rank's subtrees. Leaves the solution in all of its shared positions.
void solve_shared_fronts(const RankPlan& plan, Kernels& kernels, Post& post, const SolveMemory& memory,
                         bool transposed);

}  // namespace arborlu::detail
