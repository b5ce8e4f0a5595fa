// The layout of the one block of memory that holds factors and updates.
#pragma once

#include "plan/plan.h"

namespace arborlu::detail {

// Sets the fronts' offsets and the plan's sizes. place[f] is the index in plan.fronts of the tree's front f.
//
// Factors grow from the bottom, level by level. Updates hang from the top, and so lie mostly in factor
// storage that is not yet written (factors that spill hang from the top too):
//
//     [ factors of the levels so far -> |     not yet used     | <- live updates ]
void lay_out_arena(Plan& plan, const Array<Index>& place);

}  // namespace arborlu::detail
