// The inverse of a strip's diagonal tile. A block makes it while it would otherwise wait for earlier strips,
// and can then solve the tile with one product in place of a substitution's 64 dependent steps.
#pragma once

#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

constexpr int fragments = tile_side / 4;  // Lane 4 g + t has the entries 4 i + t of its warp's row g.

// An object of this class lives in shared memory. The tile is lower triangular going forward, and upper going
// backward.
template <class T, bool forward>
class InverseTile {
 public:
  // The whole block calls this. Returns false if the tile is so ill-conditioned that it must be substituted.
  __device__ bool make(Strided<T> tile, int n, bool unit) {
    const Lane lane{thread_index()};
    const int row = 8 * lane.warp + lane.g;
    load(tile, n, unit, row, lane.t);
    __syncthreads();
    T y[fragments];
    solve_row(y, n, lane);
    Real<T> condition = 0;
#pragma unroll
    for (int i = 0; i < fragments; ++i) condition += rough_magnitude(y[i]) * weights_[4 * i + lane.t];
    if (__syncthreads_and(sum_of_row(condition) <= most_condition) == 0) return false;
#pragma unroll
    for (int i = 0; i < fragments; ++i)
      entries_[row][4 * i + lane.t] = 4 * i + lane.t == row ? T(0) : -y[i] * scales_[4 * i + lane.t];
    return true;
  }

  // Gives this thread's off-diagonal entries of the inverse, negated, and returns its row's diagonal entry.
  __device__ T read(T (&entries)[fragments]) const {
    const Lane lane{thread_index()};
#pragma unroll
    for (int i = 0; i < fragments; ++i) entries[i] = entries_[8 * lane.warp + lane.g][4 * i + lane.t];
    return scales_[8 * lane.warp + lane.g];
  }

 private:
  // A limit on Skeel's condition number, the norm of |inverse| |tile|, which bounds how much larger the
  // product's rounding error is than a substitution's.
  static constexpr Real<T> most_condition = 4096;

  __device__ static Real<T> sum_of_row(Real<T> part) {
    part += __shfl_xor_sync(whole_warp, part, 1);
    return part + __shfl_xor_sync(whole_warp, part, 2);
  }

  // The tile is D (I + S). This leaves S in the entries, and the inverse of D in the scales.
  __device__ void load(Strided<T> tile, int n, bool unit, int row, int t) {
    const T* from = &tile(row, t);
    const int begin = forward ? 0 : row + 1 - t, end = (row >= n ? 0 : forward ? row : n) - t;
    T s[fragments];
#pragma unroll
    for (int i = 0; i < fragments; ++i)
      s[i] = 4 * i >= begin && 4 * i < end ? *offset(from, 4 * i, static_cast<int>(tile.column_step)) : T(0);
    const T scale = unit || row >= n ? T(1) : reciprocal(tile(row, row));
    Real<T> weight = 0;
#pragma unroll
    for (int i = 0; i < fragments; ++i) weight += rough_magnitude(entries_[row][4 * i + t] = s[i] * scale);
    weight = 1 + sum_of_row(weight);
    if (t != 0) return;
    scales_[row] = scale;
    weights_[row] = weight;
  }

  // Finds this thread's entries of a row y of the inverse of I + S.
  __device__ void solve_row(T (&y)[fragments], int n, Lane lane) const {
#pragma unroll
    for (int i = 0; i < fragments; ++i) y[i] = T(4 * i + lane.t == 8 * lane.warp + lane.g ? 1 : 0);
#pragma unroll
    for (int step = 0; step < fragments; ++step) {
      const int i = forward ? fragments - 1 - step : step;
      if (4 * i >= n || 8 * lane.warp >= n || (forward ? i / 2 > lane.warp : i / 2 < lane.warp)) continue;
#pragma unroll 1
      for (int turn = 0; turn < 4; ++turn) {
        const int t = forward ? 3 - turn : turn;
        const T known = shuffle(y[i], 4 * lane.g + t);
#pragma unroll
        for (int m = forward ? 0 : i; m < (forward ? i + 1 : fragments); ++m)
          y[m] = minus_product(y[m], known, entries_[4 * i + t][4 * m + lane.t]);
      }
    }
  }

  T entries_[tile_side][tile_side + 4];  // The padding puts a warp's rows in different banks.
  T scales_[tile_side];
  Real<T> weights_[tile_side];  // The rows' sums in |I + S|.
};

}  // namespace arborlu::detail::cuda
