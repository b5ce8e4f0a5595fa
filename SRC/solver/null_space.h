// The null pivots of a factorization, and the null space that they span.
#pragma once

#include "solver/system.h"

namespace arborlu::detail {

// Leaves factors of full precision that are accurate by themselves, and returns where their null pivots are.
template <class T>
Array<Index> null_positions(System<T>& system);

// Returns the dimension, and writes as many columns as there are and the basis has.
template <class T>
Count find_null_space(System<T>& system, const Visit& visit, arborlu_operation operation,
                      const arborlu_dense& basis);

}  // namespace arborlu::detail
