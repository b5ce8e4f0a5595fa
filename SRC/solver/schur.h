// The Schur complement of a system's interior, and the two halves of a solve with it.
#pragma once

#include "solver/system.h"

namespace arborlu::detail {

// Each writes all of its result before it throws for a singular or an inaccurate column.
template <class T>
void find_schur(System<T>& system, const Visit& visit, const arborlu_dense& s);

template <class T>
void condense_columns(System<T>& system, const Visit& visit, arborlu_operation operation,
                      const arborlu_dense& b, const arborlu_dense& g);

template <class T>
void expand_columns(System<T>& system, const Visit& visit, arborlu_operation operation,
                    const arborlu_dense& b, const arborlu_dense& x2, const arborlu_dense& x);

}  // namespace arborlu::detail
