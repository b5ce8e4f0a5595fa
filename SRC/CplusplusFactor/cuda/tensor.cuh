// Products on the tensor cores, in the precision of their operands.
//
// One call adds the product of a 16 x 8 A and an 8 x 8 B to C, in two steps of four along the inner
// dimension. In each step, lane 4 g + t of the warp holds A(g, t), A(g + 8, t) and B(t, g). Of C it holds the
// entries 2 t and 2 t + 1 of the rows g and g + 8.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

struct Lane {
  int thread = fresh_thread();
  int warp = thread / warp_size, g = thread % warp_size / 4, t = thread % 4;
};

// A lane's entries of an operand for the two steps.
template <class T>
struct Steps {
  T first, second;

  __device__ Steps operator-() const { return {-first, -second}; }
  template <class Part>
  __device__ auto each(Part part) const {
    return Steps<decltype(part(first))>{part(first), part(second)};
  }
};

// Before Hopper, an instruction takes one step for eight rows.
__device__ inline void mma(double& c0, double& c1, double& c2, double& c3, Steps<double> a0, Steps<double> a1,
                           Steps<double> b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0.first), "d"(a1.first), "d"(a0.second), "d"(a1.second), "d"(b.first), "d"(b.second));
#else
  const auto step = [](double& even, double& odd, double left, double right) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(even), "+d"(odd)
        : "d"(left), "d"(right));
  };
  step(c0, c1, a0.first, b.first);
  step(c2, c3, a1.first, b.first);
  step(c0, c1, a0.second, b.second);
  step(c2, c3, a1.second, b.second);
#endif
}

// The tensor cores read only the first 11 bits of a float.
__device__ inline void mma_leading(float& c0, float& c1, float& c2, float& c3, Steps<float> a0,
                                   Steps<float> a1, Steps<float> b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(__float_as_uint(a0.first)), "r"(__float_as_uint(a1.first)), "r"(__float_as_uint(a0.second)),
        "r"(__float_as_uint(a1.second)), "r"(__float_as_uint(b.first)), "r"(__float_as_uint(b.second)));
}

// Rounds those bits, and leaves anything in the rest.
__device__ inline float rounded(float x) { return __uint_as_float(__float_as_uint(x) + 0x1000); }

// Each operand is split into its leading bits and the rest, and three of the four partial products give full
// single precision (Ootomo and Yokota, 2022).
__device__ inline void mma(float& c0, float& c1, float& c2, float& c3, Steps<float> a0, Steps<float> a1,
                           Steps<float> b) {
  const auto high = [](float x) { return __uint_as_float(__float_as_uint(rounded(x)) & 0xffffe000); };
  const auto low = [&](float x) { return x - high(x); };
  mma_leading(c0, c1, c2, c3, a0.each(low), a1.each(low), b.each(high));
  mma_leading(c0, c1, c2, c3, a0.each(high), a1.each(high), b.each(low));
  mma_leading(c0, c1, c2, c3, a0.each(high), a1.each(high), b.each(high));
}

template <class R>
__device__ void mma(Complex<R>& c0, Complex<R>& c1, Complex<R>& c2, Complex<R>& c3, Steps<Complex<R>> a0,
                    Steps<Complex<R>> a1, Steps<Complex<R>> b) {
  const auto re = [](Complex<R> x) { return x.re; };
  const auto im = [](Complex<R> x) { return x.im; };
  mma(c0.re, c1.re, c2.re, c3.re, a0.each(re), a1.each(re), b.each(re));
  mma(c0.im, c1.im, c2.im, c3.im, a0.each(re), a1.each(re), b.each(im));
  mma(c0.re, c1.re, c2.re, c3.re, a0.each(im), a1.each(im), -b.each(im));
  mma(c0.im, c1.im, c2.im, c3.im, a0.each(im), a1.each(im), b.each(re));
}

// The tensor cores round their sums of floats towards zero, which would build up along a row. So those start
// from zero, and C is added outside. A rough product, of real floats, has neither that nor the split.
template <bool rough = false, class T>
__device__ void multiply_add(T& c0, T& c1, T& c2, T& c3, Steps<T> a0, Steps<T> a1, Steps<T> b) {
  if constexpr (rough) {
    const auto near = [](float x) { return rounded(x); };
    mma_leading(c0, c1, c2, c3, a0.each(near), a1.each(near), b.each(near));
  } else if constexpr (is_single<T>) {
    T d0 = 0, d1 = 0, d2 = 0, d3 = 0;
    mma(d0, d1, d2, d3, a0, a1, b);
    c0 += d0;
    c1 += d1;
    c2 += d2;
    c3 += d3;
  } else {
    mma(c0, c1, c2, c3, a0, a1, b);
  }
}

constexpr int tile_threads = 128;

// The part of a matrix that lies within one tile.
template <class T>
struct Window {
  T* corner;
  int row_step, column_step;
  Index rows, columns;  // From the corner to the matrix's ends.
};

// A tile_side x tile_side matrix in the registers of four warps, `Down` of them one above another.
template <class T, int Down>
struct Accumulator {
  static constexpr int warp_rows = tile_side / Down, warp_columns = tile_side / (4 / Down);
  static constexpr int rows = warp_rows / 8, columns = warp_columns / 4;  // Of one thread.

  T c[rows][columns];
  Lane lane;

  __device__ int first_row() const { return lane.warp % Down * warp_rows; }
  __device__ int first_column() const { return lane.warp / Down * warp_columns; }
  __device__ int row(int i) const { return first_row() + 8 * i + lane.g; }
  __device__ int column(int j) const { return first_column() + 2 * lane.t + column_offset(j); }

  // Calls visit(entry, row, column).
  template <class Visit>
  __device__ void for_entries(Visit visit) {
#pragma unroll
    for (int j = 0; j < columns; ++j)
#pragma unroll
      for (int i = 0; i < rows; ++i) visit(c[i][j], row(i), column(j));
  }

  // The window is in global memory. Entries outside it are loaded as zeros, and not stored.
  __device__ void load(const Window<T>& w) {
    pair_up(w, [](T& entry, const T* place, bool inside) { entry = inside ? *place : T(0); });
  }
  __device__ void store(const Window<T>& w) {
    pair_up(w, [](const T& entry, T* place, bool inside) {
      if (inside) *place = entry;
    });
  }

 private:
  __device__ static constexpr int column_offset(int j) { return j / 2 * 8 + j % 2; }

  template <class Visit>
  __device__ void pair_up(const Window<T>& w, Visit visit) {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      T* line = offset(offset(w.corner, row(i), w.row_step), column(0), w.column_step);
      const int left = row(i) < w.rows ? w.columns - column(0) : 0;
#pragma unroll
      for (int j = 0; j < columns; ++j)
        visit(c[i][j], offset(line, column_offset(j), w.column_step), column_offset(j) < left);
    }
  }
};

template <class T>
using Square = Accumulator<T, 2>;

// Starts a copy from global to shared memory. What is not wanted is not read, and becomes zero.
template <class T>
__device__ void copy_async(T* to, const T* from, bool wanted) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.s32 skip, %3, 0; cp.async.ca.shared.global [%0], [%1], %2, skip; }" ::"r"(
          static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "n"(sizeof(T)), "r"(int{wanted})
      : "memory");
}

// The same for 16 aligned bytes, which bypass the L1 cache.
__device__ inline void copy_wide_async(void* to, const void* from, bool wanted) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.s32 skip, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, skip; }" ::"r"(
          static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "r"(int{wanted})
      : "memory");
}

}  // namespace arborlu::detail::cuda
