// Products on the double-precision tensor cores. Single-precision operands are widened on their way in.
//
// In a warp, lane 4 g + t holds A(g, t) and B(t, g) of each 8 x 4 and 4 x 8 operand, and C(g, 2 t) and C(g, 2
// t + 1).
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

struct Lane {
  int warp = thread_index() / warp_size, g = thread_index() % warp_size / 4, t = thread_index() % 4;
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

using ComplexDouble = Complex<double>;

__device__ inline void mma(ComplexDouble& c0, ComplexDouble& c1, ComplexDouble a, ComplexDouble b) {
  mma(c0.re, c1.re, c0.im, c1.im, a.re, a.im, b.re);
  mma(c0.re, c1.re, c0.im, c1.im, -a.im, a.re, b.im);
}

__device__ inline void mma(ComplexDouble& c0, ComplexDouble& c1, ComplexDouble& c2, ComplexDouble& c3,
                           ComplexDouble a0, ComplexDouble a1, ComplexDouble b) {
  mma(c0.re, c1.re, c2.re, c3.re, a0.re, a1.re, b.re);
  mma(c0.im, c1.im, c2.im, c3.im, a0.re, a1.re, b.im);
  mma(c0.re, c1.re, c2.re, c3.re, a0.im, a1.im, -b.im);
  mma(c0.im, c1.im, c2.im, c3.im, a0.im, a1.im, b.re);
}

constexpr int tile_threads = 128;

// A tile_side x tile_side matrix in the registers of four warps, `Down` of them one above another.
template <class T, int Down>
struct Accumulator {
  static constexpr int warp_rows = tile_side / Down, warp_columns = tile_side / (4 / Down);
  static constexpr int rows = warp_rows / 8, columns = warp_columns / 4;  // Of one thread.

  Wide<T> c[rows][columns];
  Lane lane;

  __device__ int first_row() const { return lane.warp % Down * warp_rows; }
  __device__ int first_column() const { return lane.warp / Down * warp_columns; }
  __device__ int row(int i) const { return first_row() + 8 * i + lane.g; }
  __device__ int column(int j) const { return first_column() + j / 2 * 8 + 2 * lane.t + j % 2; }

  // Calls visit(entry, row, column) on this thread's entries.
  template <class Visit>
  __device__ void for_entries(Visit visit) {
#pragma unroll
    for (int j = 0; j < columns; ++j)
#pragma unroll
      for (int i = 0; i < rows; ++i) visit(c[i][j], row(i), column(j));
  }
};

// Up to tile_side rows of a matrix.
template <class T>
struct Slab {
  Strided<T> matrix;
  Index rows;
};

// Streams two slabs through shared memory, a few columns at a time, and subtracts A B^T from an accumulator.
template <class T>
class TileProduct {
 public:
  static constexpr int depth = sizeof(T) > 8 ? 8 : 16, stages = 3;
  static constexpr int pitch = tile_side + 32 / sizeof(T);  // Fragments are then free of bank conflicts.
  static constexpr int slab_scalars = depth * pitch;
  static constexpr std::size_t shared_bytes = std::size_t{stages} * 2 * slab_scalars * sizeof(T);

  // Starts the first copies, so that other loads can overlap them. No thread may still be using the shared
  // memory.
  __device__ TileProduct(T* shared, Slab<T> a, Slab<T> b, Index k) : shared_(shared), a_(a), b_(b), k_(k) {
#pragma unroll
    for (int stage = 0; stage < stages - 1; ++stage) fetch(stage, stage);
  }

  template <int Down>
  __device__ void subtract_from(Accumulator<T, Down>& sum, bool wanted) {
    using Sum = Accumulator<T, Down>;
    wanted = wanted && sum.first_row() < a_.rows && sum.first_column() < b_.rows;
    for (int chunk = 0, stage = 0; chunk * depth < k_; ++chunk, stage = stage + 1 == stages ? 0 : stage + 1) {
      asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
      __syncthreads();
      fetch(chunk + stages - 1, stage == 0 ? stages - 1 : stage - 1);
      if (!wanted) continue;
      const T* a = shared_ + stage * 2 * slab_scalars + sum.lane.t * pitch + sum.first_row() + sum.lane.g;
      const T* b =
          shared_ + (stage * 2 + 1) * slab_scalars + sum.lane.t * pitch + sum.first_column() + sum.lane.g;
#pragma unroll
      for (int k = 0; k < depth; k += 4) {
        Wide<T> left[Sum::rows];
#pragma unroll
        for (int i = 0; i < Sum::rows; ++i) left[i] = -Wide<T>(a[k * pitch + 8 * i]);
#pragma unroll
        for (int j = 0; j < Sum::columns; j += 2) {
          const Wide<T> right(b[k * pitch + 4 * j]);
#pragma unroll
          for (int i = 0; i < Sum::rows; i += 2)
            mma(sum.c[i][j], sum.c[i][j + 1], sum.c[i + 1][j], sum.c[i + 1][j + 1], left[i], left[i + 1],
                right);
        }
      }
    }
  }

 private:
  __device__ void fetch(int chunk, int stage) const {
    if (chunk * depth < k_) {
      copy(a_, chunk * depth, shared_ + stage * 2 * slab_scalars);
      copy(b_, chunk * depth, shared_ + (stage * 2 + 1) * slab_scalars);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  }

  // Neighbouring threads read along the unit stride. What lies outside the slab becomes zero.
  __device__ void copy(const Slab<T>& slab, Index first, T* to) const {
    const bool plain = slab.matrix.row_step == 1;
    const int row = plain ? thread_index() % tile_side : thread_index() / depth,
              row_step = plain ? 0 : tile_threads / depth;
    const int column = plain ? thread_index() / tile_side : thread_index() % depth,
              column_step = plain ? tile_threads / tile_side : 0;
    const int rows_left = slab.rows - row, columns_left = k_ - first - column;
    const int count = rows_left <= 0 || columns_left <= 0 ? 0
                      : plain                             ? divide_up(columns_left, tile_threads / tile_side)
                                                          : divide_up(rows_left, tile_threads / depth);
    const T* from = &slab.matrix(row, first + column);
    const Count step = row_step * slab.matrix.row_step + column_step * slab.matrix.column_step;
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(to + row + column * pitch));
#pragma unroll
    for (int i = 0; i < tile_side * depth / tile_threads;
         ++i, from += step, address += (row_step + column_step * pitch) * sizeof(T))
      asm volatile(
          "{ .reg .pred outside; setp.ge.s32 outside, %3, %4; cp.async.ca.shared.global [%0], [%1], %2, "
          "outside; }" ::"r"(address),
          "l"(from), "n"(sizeof(T)), "r"(i), "r"(count)
          : "memory");
  }

  T* shared_;
  Slab<T> a_, b_;
  Index k_;
};

}  // namespace arborlu::detail::cuda
