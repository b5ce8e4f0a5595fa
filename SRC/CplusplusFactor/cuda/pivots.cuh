// Dividing the columns of a symmetric front by their pivots.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

// A column of L is `own` times that column of L D, plus `other` times the one `partner` places to its right.
template <class T>
struct ColumnWeights {
  T own, other;
  int partner;

  __device__ static ColumnWeights single(T pivot) { return {reciprocal(pivot), T(0), 0}; }
  __device__ static ColumnWeights of_pair(PivotKind kind, const PairInverse<T>& pair) {
    return kind == PivotKind::pair_first ? ColumnWeights{pair.a, pair.b, 1}
                                         : ColumnWeights{pair.c, pair.b_above, -1};
  }
};

}  // namespace arborlu::detail::cuda
