// Whether null vectors that pass their tests one by one are also null together.
#pragma once

#include "system/scaled_vectors.h"

namespace arborlu::detail {

template <class T>
using Basis = std::vector<Array<Wide<T>>>;

// Two singular blocks with an entry between them have only one null vector. A scaling can shrink that entry
// below rounding errors, and the second vector then passes too. But no scaling changes the share of
// |u|^T |A| |v| that u^H A v is, and that share is large for the left vector of one block and the right one
// of the other. This looks for such a pair in the spans of the member's left and right vectors.
template <class T>
bool are_coupled(const ScaledSystem<T>& a, Index member, Basis<T> left, Basis<T> right);

}  // namespace arborlu::detail
