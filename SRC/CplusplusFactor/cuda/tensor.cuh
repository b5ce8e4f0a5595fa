// Products on the double-precision tensor cores. Single-precision operands are widened on their way in.
//
// In a warp, lane 4 g + t holds A(g, t) and B(t, g) of each 8 x 4 and 4 x 8 operand. Of the product it
// holds C(g, 2 t) and C(g, 2 t + 1).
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

  Wide<T> c[rows][columns];
  Lane lane;

  __device__ int first_row() const { return lane.warp % Down * warp_rows; }
  __device__ int first_column() const { return lane.warp / Down * warp_columns; }
  __device__ int row(int i) const { return first_row() + 8 * i + lane.g; }
  __device__ int column(int j) const { return first_column() + 2 * lane.t + column_offset(j); }

  template <class Visit>
  __device__ void for_entries(Visit visit) {
#pragma unroll
    for (int j = 0; j < columns; ++j)
#pragma unroll
      for (int i = 0; i < rows; ++i) visit(c[i][j]);
  }

  // Entries outside the window are loaded as zeros, and not stored.
  __device__ void load(const Window<T>& w) {
    pair_up(w, [](Wide<T>& entry, const T* place, bool inside) { entry = Wide<T>(inside ? *place : T(0)); });
  }
  __device__ void store(const Window<T>& w) {
    pair_up(w, [](const Wide<T>& entry, T* place, bool inside) {
      if (inside) *place = T(entry);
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

// Starts a copy from global to shared memory. What is not wanted is not read, and becomes zero.
template <class T>
__device__ void copy_async(T* to, const T* from, bool wanted) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.s32 skip, %3, 0; cp.async.ca.shared.global [%0], [%1], %2, skip; }" ::"r"(
          static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "n"(sizeof(T)), "r"(int{wanted})
      : "memory");
}

// Up to tile_side rows of an operand.
template <class T>
struct Slab {
  const T* corner;
  Index ld, rows;
  bool transposed;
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

  // Neighbouring threads read along the unit stride.
  __device__ void copy(const Slab<T>& slab, Index first, T* to) const {
    constexpr int count = tile_side * depth / tile_threads;
    if (slab.transposed) {
      constexpr int step = tile_threads / depth;
      const int row = thread_index() / depth, column = thread_index() % depth,
                left = first + column < k_ ? slab.rows - row : 0;
      const T* from = offset(slab.corner + first + column, row, slab.ld);
#pragma unroll
      for (int i = 0; i < count; ++i)
        copy_async(to + row + i * step + column * pitch, offset(from, i * step, slab.ld), i * step < left);
    } else {
      constexpr int step = tile_threads / tile_side;
      const int row = thread_index() % tile_side, column = thread_index() / tile_side,
                left = row < slab.rows ? k_ - first - column : 0;
      const T* from = offset(slab.corner + row, first + column, slab.ld);
#pragma unroll
      for (int i = 0; i < count; ++i)
        copy_async(to + row + (column + i * step) * pitch, offset(from, i * step, slab.ld), i * step < left);
    }
  }

  T* shared_;
  Slab<T> a_, b_;
  Index k_;
};

}  // namespace arborlu::detail::cuda
