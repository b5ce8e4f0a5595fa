// A caller's right-hand sides, taken through a system in as many passes as memory asks for.
#pragma once

#include "solver/system.h"

namespace arborlu::detail {

// Writes all of x before it throws for a singular or an inaccurate column.
template <class T>
void solve_columns(System<T>& system, const Visit& visit, arborlu_operation operation, const arborlu_dense& b,
                   const arborlu_dense& x, bool checked, Statistics& statistics);

}  // namespace arborlu::detail
