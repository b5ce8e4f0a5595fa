// The product for one tile of a GEMM, whose operands stream through shared memory a few columns at a time.
#pragma once

#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

// Up to tile_side rows of an operand.
template <class T>
struct Slab {
  const T* corner;
  Index ld, rows;
  bool transposed;
};

// Subtracts A B^T, or if `scaled` A D B^T with a diagonal D.
template <class T, bool scaled>
class TileProduct {
 public:
  static constexpr int depth = sizeof(T) > 8 ? 8 : 16, stages = 3;
  // Fragments are then free of bank conflicts. The padding also holds a slab's shift, and in B the entry of
  // D.
  static constexpr int pitch = tile_side + 32 / sizeof(T);
  static constexpr int slab_scalars = depth * pitch;
  static constexpr std::size_t shared_bytes = std::size_t{stages} * 2 * slab_scalars * sizeof(T);

  // A null diagonal is the identity, which is quicker: a multiplication stalls the tensor cores.
  __device__ TileProduct(T* shared, Slab<T> a, Slab<T> b, const T* diagonal = nullptr,
                         bool conjugates_b = false)
      : shared_(shared), a_(a), b_(b), diagonal_(diagonal), conjugates_b_(conjugates_b) {}

  // Starts the first copies for these columns, so that other loads can overlap them. No thread may still be
  // using the shared memory.
  __device__ void start(Range inner) const {
#pragma unroll 1
    for (int stage = 0; stage < stages - 1; ++stage) fetch(inner, inner.begin + stage * depth, stage);
  }

  template <bool rough = false>
  __device__ void subtract_from(Square<T>& sum, Range inner, bool wanted) const {
    wanted = wanted && sum.first_row() < a_.rows && sum.first_column() < b_.rows;
    const T* const a = shared_ + sum.lane.t * pitch + sum.first_row() + sum.lane.g + shift(a_);
    const T* const b = shared_ + slab_scalars + sum.lane.t * pitch;
    const int column = sum.first_column() + sum.lane.g + shift(b_);
#pragma unroll 1
    for (int first = inner.begin, stage = 0; first < inner.end;
         first += depth, stage = stage + 1 == stages ? 0 : stage + 1) {
      asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
      __syncthreads();
      fetch(inner, first + (stages - 1) * depth, stage == 0 ? stages - 1 : stage - 1);
      if (!wanted) continue;
      const int line = stage * 2 * slab_scalars;
      if (scaled && diagonal_ != nullptr)
        multiply<rough, scaled>(sum, a + line, b + line, column);
      else
        multiply<rough, false>(sum, a + line, b + line, column);
    }
  }

 private:
  static constexpr int word = 16 / sizeof(T);  // The scalars in a wide copy.

  __device__ static bool takes_wide_copies(const Slab<T>& slab) {
    return !slab.transposed && slab.ld % word == 0;
  }

  // Wide copies start this many rows above the corner.
  __device__ static int shift(const Slab<T>& slab) {
    return takes_wide_copies(slab)
               ? static_cast<int>(reinterpret_cast<std::uintptr_t>(slab.corner) % 16 / sizeof(T))
               : 0;
  }

  // A step takes four columns, and a rough product takes two steps at once.
  template <bool rough, bool scales>
  __device__ void multiply(Square<T>& sum, const T* a, const T* b, int column) const {
#pragma unroll
    for (int k = 0; k < depth; k += rough ? 8 : 4) {
      const auto of_a = [&](int i, int line) {
        return scales ? a[8 * i + line * pitch] * -b[(line + 1) * pitch - 1] : -a[8 * i + line * pitch];
      };
      const auto of_b = [&](int j, int line) {
        return conjugate_if(scales && conjugates_b_, b[column + 4 * j + line * pitch]);
      };
      Steps<T> left[Square<T>::rows];
#pragma unroll
      for (int i = 0; i < Square<T>::rows; ++i) left[i] = {of_a(i, k), rough ? of_a(i, k + 4) : T(0)};
#pragma unroll
      for (int j = 0; j < Square<T>::columns; j += 2) {
        const Steps<T> right{of_b(j, k), rough ? of_b(j, k + 4) : T(0)};
#pragma unroll
        for (int i = 0; i < Square<T>::rows; i += 2) {
          auto &top = sum.c[i], &bottom = sum.c[i + 1];
          if constexpr (rough)
            multiply_add_roughly(top[j], top[j + 1], bottom[j], bottom[j + 1], left[i], left[i + 1], right);
          else
            multiply_add(top[j], top[j + 1], bottom[j], bottom[j + 1], left[i].first, left[i + 1].first,
                         right.first);
        }
      }
    }
  }

  __device__ void fetch(Range inner, Index first, int stage) const {
    if (const Index end = inner.end; first < end) {
      T* const to = shared_ + stage * 2 * slab_scalars;
      copy(a_, first, end, to);
      copy(b_, first, end, to + slab_scalars);
      if (const int k = tile_threads - 1 - fresh_thread(); scaled && diagonal_ != nullptr && k < depth)
        copy_async(to + slab_scalars + (k + 1) * pitch - 1, diagonal_ + first + k, first + k < end);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  }

  __device__ static void copy(const Slab<T>& slab, Index first, Index end, T* to) {
    takes_wide_copies(slab) ? copy_words(slab, first, end, to) : copy_scalars(slab, first, end, to);
  }

  __device__ static void copy_words(const Slab<T>& slab, Index first, Index end, T* to) {
    constexpr int words = tile_side / word, step = tile_threads / words;
    const int rows = min(slab.rows, tile_side) + shift(slab);
    const auto bytes = [&](int row) { return min(max(rows - row, 0), word) * static_cast<int>(sizeof(T)); };
    const T* const corner = slab.corner - shift(slab);
    const int row = fresh_thread() % words * word, column = fresh_thread() / words, wanted = bytes(row);
#pragma unroll
    for (int i = 0; i < depth; i += step)
      copy_wide_async(to + row + (column + i) * pitch, offset(corner + row, first + column + i, slab.ld),
                      first + column + i < end ? wanted : 0);
    if (const int k = fresh_thread(); word > 1 && rows > tile_side && k < depth)
      copy_wide_async(to + tile_side + k * pitch, offset(corner + tile_side, first + k, slab.ld),
                      first + k < end ? bytes(tile_side) : 0);
  }

  // Neighbouring threads read along the unit stride, eight at a time.
  __device__ static void copy_scalars(const Slab<T>& slab, Index first, Index end, T* to) {
    constexpr int step = tile_threads / 8;
    const int near = fresh_thread() % 8, far = fresh_thread() / 8;
    const int row = slab.transposed ? far : near + far / 8 * 8, column = slab.transposed ? near : far % 8;
    const int row_step = slab.transposed ? slab.ld : 1, column_step = slab.transposed ? 1 : slab.ld;
#pragma unroll
    for (int k = 0; k < depth; k += 8) {
      const T* const from = offset(slab.corner, first + column + k, column_step);
      const int left = first + column + k < end ? slab.rows - row : 0;
#pragma unroll
      for (int i = 0; i < tile_side; i += step)
        copy_async(to + row + i + (column + k) * pitch, offset(from, row + i, row_step), i < left);
    }
  }

  T* shared_;
  Slab<T> a_, b_;
  const T* diagonal_;
  bool conjugates_b_;
};

}  // namespace arborlu::detail::cuda
