// A matrix product for processors that are newer than the OpenBLAS at hand, which then runs its SSE3 kernels
// at a fifth of the speed. Debian 12's does so on Intel's fifth generation of Xeons.
#pragma once

#include "CplusplusFactor/sweep.h"

namespace arborlu::detail::cpu {

bool has_wide_vectors();  // AVX2 and FMA, which packed_product needs.

// C -= A B, with C m x n and column-major.
template <class T>
void packed_product(Index m, Index n, Index k, Strided<T> a, Strided<T> b, T* c, Count c_ld);

}  // namespace arborlu::detail::cpu
