// Lets the fronts of a run use the same slots of a forward solve, one after another.
#pragma once

#include "plan/plan.h"

namespace arborlu::detail {

// A sweep may take a front of a run early, but only past fronts whose factors begin fewer than this many
// scalars before its own.
constexpr Count sweep_window = Count{1} << 16;

// Most inboxes are filled and read within one window of a run's factors. Those of alternate windows get the
// same slots, which then stay in the cache, and a solve needs a fraction of the memory. A plan whose runs may
// be swept in another order is left as it is.
void reuse_inboxes(Plan& plan);

}  // namespace arborlu::detail
