// The BLAS calls, for any scalar type. Column-major, and on the calling thread alone.
#pragma once

#include "CplusplusFactor/sweep.h"

namespace arborlu::detail::cpu {

// C -= A B, with C m x n and column-major.
template <class T>
void subtract_product(Index m, Index n, Index k, Strided<T> a, Strided<T> b, T* c, Count c_ld);

// Keeps OpenBLAS from starting threads of its own, while any such scope is alive. The OpenMP build of
// OpenBLAS goes by the calling thread's team size; the other builds have one setting for the process, which
// is restored.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

}  // namespace arborlu::detail::cpu
