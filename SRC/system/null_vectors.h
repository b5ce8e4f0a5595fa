// The null vectors of members that no probe could show to be regular.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

// Gives each listed member its rank. It verifies the fixed pivots, and finds the other null vectors by block
// inverse iteration.
template <class T>
void find_null_vectors(System<T>& system, const MemberList& list);

}  // namespace arborlu::detail
