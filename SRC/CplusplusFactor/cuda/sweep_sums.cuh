// What the solve kernels are made of: a warp works on eight rows of `Width` right-hand sides, 1 or 8.
#pragma once

#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

// Lane 4 g + t has row g. It has the one column, or else columns 2 t and 2 t + 1.
template <class T, int Width>
struct EightRows {
  static constexpr int count = Width == 1 ? 1 : 2;
  using Value = std::conditional_t<Width == 1, T, Wide<T>>;

  Value value[count] = {};
  Lane lane;

  __device__ int column(int c) const { return Width == 1 ? 0 : 2 * lane.t + c; }
  __device__ bool writes() const { return Width > 1 || lane.t == 0; }

  // Which of a row's known values this lane multiplies.
  __device__ int known_column() const { return Width == 1 ? 0 : lane.g; }

  // Subtracts four columns of a matrix times four known rows. This lane has entry (g, t), and its value of
  // row t.
  __device__ void subtract(T entry, T known) {
    if constexpr (Width == 1)
      value[0] = minus_product(value[0], entry, known);
    else
      mma(value[0], value[1], -Value(entry), Value(known));
  }

  // Ends the subtractions, and adds own(column).
  template <class Own>
  __device__ void finish(Own own) {
    if constexpr (Width == 1) {
      value[0] += shuffle(value[0], 4 * lane.g + (lane.t ^ 1));
      value[0] += shuffle(value[0], 4 * lane.g + (lane.t ^ 2));
    }
#pragma unroll
    for (int c = 0; c < count; ++c) value[c] += Value(own(c));
  }

  __device__ void store(T* row) const {
#pragma unroll
    for (int c = 0; c < count; ++c)
      if (writes()) row[column(c)] = T(value[c]);
  }
};

// One row of a diagonal block of at most eight, divided by its diagonal.
template <class T, bool forward>
struct TriangleRow {
  T coefficient[8], scale;

  __device__ TriangleRow(Strided<T> block, int n, int row, bool unit) {
#pragma unroll
    for (int k = 0; k < 8; ++k)
      coefficient[k] = row < n && (forward ? k < row : k > row && k < n) ? block(row, k) : T(0);
    scale = unit || row >= n ? T(1) : reciprocal(block(row, row));
#pragma unroll
    for (T& c : coefficient) c *= scale;
  }

  // Rows beyond the block must hold finite values.
  template <int Width>
  __device__ void solve(EightRows<T, Width>& x) const {
    using Value = typename EightRows<T, Width>::Value;
#pragma unroll
    for (Value& v : x.value) v *= Value(scale);
#pragma unroll
    for (int step = 0; step < 7; ++step) {
      const int k = forward ? step : 7 - step;
#pragma unroll
      for (Value& v : x.value) v = minus_product(v, Value(coefficient[k]), shuffle(v, 4 * k + x.lane.t));
    }
  }
};

}  // namespace arborlu::detail::cuda
