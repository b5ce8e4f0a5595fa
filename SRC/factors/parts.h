// L, D and U one at a time. See arborlu_factors.h. On a grid these are collective, and rank 0 does the work.
#pragma once

#include "arborlu_factors.h"
#include "system/system.h"

namespace arborlu::detail {

// Settles the factors. Throws if the part does not exist, or if the pivot order has
// changed since the caller last saw it.
template <class T>
void show_factors(System<T>& system, arborlu_factor_part part);

template <class T>
void solve_with_part(System<T>& system, const DeviceScope& scope, arborlu_factor_part part,
                     arborlu_operation operation, const CallerColumns& b, const CallerColumns& x);

template <class T>
void export_part(System<T>& system, const DeviceScope& scope, arborlu_factor_part part,
                 arborlu_compressed& out);

}  // namespace arborlu::detail
