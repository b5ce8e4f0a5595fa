// Solves for sparse right-hand sides.
#pragma once

#include "CplusplusFactor/results/pruned_solve.h"
#include "system/system.h"

namespace arborlu::detail {

// Writes the listed rows of op(A)^-1 B to x, or with no list all rows. Throws the first failure once all of x
// is written. On a grid, B, the list and x are rank 0's, and the others have an empty list if it has one.
template <class T>
void solve_sparse(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
                  SparseColumns<T> b, const Array<Index>* rows, const CallerColumns* x);

}  // namespace arborlu::detail
