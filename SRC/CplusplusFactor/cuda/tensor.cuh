// Products on the tensor cores, in the precision of their operands.
//
// In a warp, lane 4 g + t holds A(g, t) and B(t, g) of each 8 x 4 and 4 x 8 operand. Of the product it
// holds C(g, 2 t) and C(g, 2 t + 1).
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

struct Lane {
  int thread = fresh_thread();
  int warp = thread / warp_size, g = thread % warp_size / 4, t = thread % 4;
};

// C += A B for an 8 x 8 C.
__device__ inline void mma(double& c0, double& c1, double a, double b) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c0), "+d"(c1)
      : "d"(a), "d"(b));
}

// The same for two of them, one above the other, which Hopper does in one instruction.
__device__ inline void mma(double& c0, double& c1, double& c2, double& c3, double a0, double a1, double b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(b));
#else
  mma(c0, c1, a0, b);
  mma(c2, c3, a1, b);
#endif
}

// The tensor cores read only the first 11 bits of a float. This rounds those, and leaves anything in the
// rest.
__device__ inline float rounded(float x) { return __uint_as_float(__float_as_uint(x) + 0x1000); }

__device__ inline float leading_bits(float x) {
  return __uint_as_float(__float_as_uint(rounded(x)) & 0xffffe000);
}

__device__ inline void mma_leading(float& c0, float& c1, float& c2, float& c3, float a0, float a1, float b) {
  asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(__float_as_uint(a0)), "r"(__float_as_uint(a1)), "r"(__float_as_uint(b)));
}

// A lane's entries of an operand for two steps along the inner dimension.
template <class T>
struct Steps {
  T first, second;
};

__device__ inline void mma_two_steps(float& c0, float& c1, float& c2, float& c3, Steps<float> a0,
                                     Steps<float> a1, Steps<float> b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(__float_as_uint(a0.first)), "r"(__float_as_uint(a1.first)), "r"(__float_as_uint(a0.second)),
        "r"(__float_as_uint(a1.second)), "r"(__float_as_uint(b.first)), "r"(__float_as_uint(b.second)));
}

// Each operand is split into its leading bits and the rest, and three of the four partial products give full
// single precision. The tensor cores round their sums towards zero, which would build up along a row, so they
// start from zero and C is added outside (Ootomo and Yokota, 2022).
__device__ inline void mma(float& c0, float& c1, float& c2, float& c3, float a0, float a1, float b) {
  const float high0 = leading_bits(a0), high1 = leading_bits(a1), high = leading_bits(b);
  float d0 = 0, d1 = 0, d2 = 0, d3 = 0;
  mma_two_steps(d0, d1, d2, d3, {high0, a0 - high0}, {high1, a1 - high1}, {b - high, high});
  mma_leading(d0, d1, d2, d3, high0, high1, high);
  c0 += d0;
  c1 += d1;
  c2 += d2;
  c3 += d3;
}

template <class T>
__device__ void multiply_add(T& c0, T& c1, T& c2, T& c3, T a0, T a1, T b) {
  if constexpr (is_complex<T>) {
    mma(c0.re, c1.re, c2.re, c3.re, a0.re, a1.re, b.re);
    mma(c0.im, c1.im, c2.im, c3.im, a0.re, a1.re, b.im);
    mma(c0.re, c1.re, c2.re, c3.re, a0.im, a1.im, -b.im);
    mma(c0.im, c1.im, c2.im, c3.im, a0.im, a1.im, b.re);
  } else {
    mma(c0, c1, c2, c3, a0, a1, b);
  }
}

// A rough product takes only the leading bits of its operands.
__device__ inline void multiply_add_roughly(float& c0, float& c1, float& c2, float& c3, Steps<float> a0,
                                            Steps<float> a1, Steps<float> b) {
  mma_two_steps(c0, c1, c2, c3, {rounded(a0.first), rounded(a0.second)},
                {rounded(a1.first), rounded(a1.second)}, {rounded(b.first), rounded(b.second)});
}

template <class T>
__device__ void multiply_add_roughly(Complex<T>& c0, Complex<T>& c1, Complex<T>& c2, Complex<T>& c3,
                                     Steps<Complex<T>> a0, Steps<Complex<T>> a1, Steps<Complex<T>> b) {
  const auto re = [](Steps<Complex<T>> x) { return Steps<T>{x.first.re, x.second.re}; };
  const auto im = [](Steps<Complex<T>> x) { return Steps<T>{x.first.im, x.second.im}; };
  multiply_add_roughly(c0.re, c1.re, c2.re, c3.re, re(a0), re(a1), re(b));
  multiply_add_roughly(c0.im, c1.im, c2.im, c3.im, re(a0), re(a1), im(b));
  multiply_add_roughly(c0.re, c1.re, c2.re, c3.re, im(a0), im(a1), {-b.first.im, -b.second.im});
  multiply_add_roughly(c0.im, c1.im, c2.im, c3.im, im(a0), im(a1), re(b));
}

using ComplexDouble = Complex<double>;

__device__ inline void mma(ComplexDouble& c0, ComplexDouble& c1, ComplexDouble a, ComplexDouble b) {
  mma(c0.re, c1.re, c0.im, c1.im, a.re, a.im, b.re);
  mma(c0.re, c1.re, c0.im, c1.im, -a.im, a.re, b.im);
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

// The same for 16 aligned bytes, of which the first `bytes` are wanted. These bypass the L1 cache.
__device__ inline void copy_wide_async(void* to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], %2, %3;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "n"(16), "r"(bytes)
               : "memory");
}

}  // namespace arborlu::detail::cuda
