// Whether right-hand sides lie in the range of a singular member.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

enum class Membership {
  in_range,
  polluted,  // In the range, but the factors add so much of a null vector to x that its residual is large.
  outside
};

// Where each column of B lies, for listed members that have a rank with null vectors. A share of b below
// `level` counts as rounding.
template <class T>
Cells<Membership> test_range(System<T>& system, const MemberList& list, const Equations<T>& equations,
                             double level);

}  // namespace arborlu::detail
