// Dense fronts and diagonal blocks that fit the first-level cache.
#pragma once

#include "CplusplusFactor/cpu/entries.h"

namespace arborlu::detail::cpu {

constexpr Index small_front = 64;  // Up to this many rows, our own loops beat calls to BLAS.

// Takes a front from assembly to update.
template <class T>
void factor_small_front(const FrontView<T>& view, const Entries<T>& entries, const Front& front);

template <class T>
void factor_small_block(const Pivoting<T>& pivoting, const LuOp<T>& op);

}  // namespace arborlu::detail::cpu
