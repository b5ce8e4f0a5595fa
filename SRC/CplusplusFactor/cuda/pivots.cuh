// Dividing by pivots.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

// 1 / x to the last bit or so for a normal x, without the branches of a division.
template <class T>
__device__ T reciprocal(T x) {
  if constexpr (is_complex<T>) {
    const Real<T> shrink = reciprocal(rough_magnitude(x));
    x = x * shrink;
    return conjugate(x) * (shrink * reciprocal(x.re * x.re + x.im * x.im));
  } else {
    T r;
    if constexpr (is_single<T>)
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    else
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const T error = 1 - x * r;
    return r + r * (error + error * error);  // Triples the 20 or more right bits.
  }
}

// The inverse of a 2 x 2 pivot, by its determinant. The matrix is scaled, so the squares are in range.
template <class T>
struct PairWeights {
  T first, second, below, above;

  __device__ PairWeights(T d11, T d21, T d22, bool hermitian) {
    if (hermitian) {
      d11 = real_part(d11);
      d22 = real_part(d22);
    }
    const T d12 = conjugate_if(hermitian, d21), scale = reciprocal(d11 * d22 - d12 * d21);
    first = d22 * scale;
    second = d11 * scale;
    below = -d21 * scale;
    above = -d12 * scale;
  }
};

// A column of L is `own` times that column of L D, plus `other` times the one `partner` places to its right.
template <class T>
struct ColumnWeights {
  T own, other;
  int partner;

  __device__ static ColumnWeights single(T pivot) { return {reciprocal(pivot), T(0), 0}; }
  __device__ static ColumnWeights of_pair(PivotKind kind, const PairWeights<T>& pair) {
    return kind == PivotKind::pair_first ? ColumnWeights{pair.first, pair.below, 1}
                                         : ColumnWeights{pair.second, pair.above, -1};
  }
};

}  // namespace arborlu::detail::cuda
