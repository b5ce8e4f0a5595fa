// Dense QR by LAPACK.
#pragma once

#include "base/scalar.h"

namespace arborlu::detail::cpu {

// Replaces packed columns, no more of them than rows, by the Q of their QR factorization.
template <class T>
void orthonormalise(T* a, Index rows, Index columns);

}  // namespace arborlu::detail::cpu
