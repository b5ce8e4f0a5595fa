// Numbers that describe a factored matrix, or a solution.
#pragma once

#include "solver/solver.h"
#include "solver/system.h"

namespace arborlu::detail {

template <class T>
Determinant determinant_of(System<T>& system);

// In the 1-norm, of op(A).
template <class T>
double estimate_condition(System<T>& system, arborlu_operation operation);

// One bound for each column, in host memory.
template <class T>
void bound_errors(System<T>& system, const Visit& visit, arborlu_operation operation, const arborlu_dense& b,
                  const arborlu_dense& x, double* bounds);

}  // namespace arborlu::detail
