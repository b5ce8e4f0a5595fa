// The product for one tile of a GEMM, whose operands stream through shared memory a few columns at a time.
#pragma once

#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

// A slab whose columns are a whole number of 16-byte words apart is copied by words.
enum class Layout : std::uint8_t { words, scalars, transposed };

template <class T>
__device__ Layout layout_of(Index ld, bool transposed) {
  return transposed ? Layout::transposed : ld * sizeof(T) % 16 == 0 ? Layout::words : Layout::scalars;
}

// Up to tile_side rows of an operand.
template <class T>
struct Slab {
  const T* corner;
  Index ld, rows;
  Layout layout;
};

// One thread's share of the copies of a slab to shared memory, `depth` columns at a time. What arrives beyond
// the slab's rows is arbitrary, and so are those rows or columns of the product.
template <class T>
class Feed {
 public:
  static constexpr int depth = sizeof(T) > 8 ? 8 : 16;
  // Fragments are then free of bank conflicts. The padding also holds the shift.
  static constexpr int pitch = tile_side + 32 / sizeof(T);

  // Neighbouring threads read along the unit stride.
  __device__ explicit Feed(const Slab<T>& slab) : ld_(slab.ld), layout_(slab.layout) {
    const int thread = fresh_thread(), near = thread % 8, far = thread / 8;
    const int row = layout_ == Layout::words ? thread % words * word
                    : is_transposed()        ? far
                                             : near + far / 8 * 8;
    column_ = layout_ == Layout::words ? thread / words : is_transposed() ? near : far % 8;
    shift_ = layout_ == Layout::words ? reinterpret_cast<std::uintptr_t>(slab.corner) % 16 / sizeof(T) : 0;
    rows_ = min(slab.rows, tile_side) + shift_ - row;
    from_ = is_transposed() ? offset(slab.corner + column_, row, ld_)
                            : offset(slab.corner + row - shift_, column_, ld_);
    place_ = row + column_ * pitch;
  }

  // The slab's first row is this far down, so that the words are aligned at both ends.
  __device__ int shift() const { return shift_; }

  // The columns from `end` on become zeros.
  __device__ void copy(Index first, Index end, T* to) const {
    const int columns = rows_ > 0 ? end - first - column_ : 0;
    layout_ == Layout::words ? copy_words(first, columns, to + place_)
                             : copy_scalars(first, columns, to + place_);
  }

 private:
  static constexpr int word = 16 / sizeof(T), words = tile_side / word;

  __device__ bool is_transposed() const { return layout_ == Layout::transposed; }

  __device__ void copy_words(Index first, int columns, T* to) const {
#pragma unroll
    for (int k = 0; k < depth; k += tile_threads / words) {
      const T* const from = offset(from_, first + k, ld_);
      copy_wide_async(to + k * pitch, from, k < columns);
      if (word > 1 && rows_ > tile_side)
        copy_wide_async(to + k * pitch + tile_side, from + tile_side, k < columns);
    }
  }

  __device__ void copy_scalars(Index first, int columns, T* to) const {
    const int row_step = is_transposed() ? ld_ : 1, column_step = is_transposed() ? 1 : ld_;
#pragma unroll
    for (int k = 0; k < depth; k += 8) {
      const T* const from = offset(from_, first + k, column_step);
      const int rows = k < columns ? rows_ : 0;
#pragma unroll
      for (int i = 0; i < tile_side; i += tile_threads / 8)
        copy_async(to + i + k * pitch, offset(from, i, row_step), i < rows);
    }
  }

  const T* from_;  // The thread's first entry.
  Index ld_;
  Layout layout_;
  int rows_;  // From that entry to the slab's end.
  int column_, place_, shift_;
};

// Subtracts A B^T, or if `scaled` A D B^T with a diagonal D.
template <class T, bool scaled>
class TileProduct {
 public:
  static constexpr int depth = Feed<T>::depth, pitch = Feed<T>::pitch, stages = 3;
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

  // A warp whose part of the sum is not wanted only helps with the copies.
  __device__ void subtract_from(Square<T>& sum, Range inner, bool wanted, bool rough = false) const {
    const T* const a = shared_ + sum.lane.t * pitch + sum.first_row() + sum.lane.g + a_.shift();
    const T* const b = shared_ + slab_scalars + sum.lane.t * pitch;
    const int column = sum.first_column() + sum.lane.g + b_.shift();
#pragma unroll 1
    for (int first = inner.begin, stage = 0; first < inner.end;
         first += depth, stage = stage + 1 == stages ? 0 : stage + 1) {
      asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
      __syncthreads();
      fetch(inner, first + (stages - 1) * depth, stage == 0 ? stages - 1 : stage - 1);
      if (!wanted) continue;
      const int line = stage * 2 * slab_scalars;
      const Stage operands{a + line, b + line, column, inner.end - first};
      if (can_be_rough && rough)
        multiply<can_be_rough>(sum, operands);
      else
        multiply<false>(sum, operands);
    }
  }

 private:
  static constexpr bool can_be_rough = std::is_same_v<T, float>;

  // A lane's first entry of A, and its first line of B with the place in it. Each line of B ends with its
  // entry of D.
  struct Stage {
    const T *a, *b;
    int column;
    Index depth;  // What is left of the inner dimension.
  };

  // Eight columns at a time, in a loop that stays in the instruction cache.
  template <bool rough>
  __device__ void multiply(Square<T>& sum, Stage stage) const {
    const bool scales = scaled && diagonal_ != nullptr;
    const T* const end = stage.a + min(stage.depth, depth) * pitch;
#pragma unroll 1
    for (const T *a = stage.a, *b = stage.b; a < end; a += 8 * pitch, b += 8 * pitch) {
      Steps<T> left[Square<T>::rows];
#pragma unroll
      for (int i = 0; i < Square<T>::rows; ++i) left[i] = {a[8 * i], a[8 * i + 4 * pitch]};
      if (scales) {
        const Steps<T> pivots{b[pitch - 1], b[5 * pitch - 1]};
        for (Steps<T>& x : left) x = {x.first * pivots.first, x.second * pivots.second};
      }
#pragma unroll
      for (int j = 0; j < Square<T>::columns; j += 2) {
        const T* const entry = b + stage.column + 4 * j;
        const Steps<T> right{-conjugate_if(scaled && conjugates_b_, entry[0]),
                             -conjugate_if(scaled && conjugates_b_, entry[4 * pitch])};
#pragma unroll
        for (int i = 0; i < Square<T>::rows; i += 2)
          multiply_add<rough>(sum.c[i][j], sum.c[i][j + 1], sum.c[i + 1][j], sum.c[i + 1][j + 1], left[i],
                              left[i + 1], right);
      }
    }
  }

  __device__ void fetch(Range inner, Index first, int stage) const {
    if (const Index end = inner.end; first < end) {
      T* const to = shared_ + stage * 2 * slab_scalars;
      a_.copy(first, end, to);
      b_.copy(first, end, to + slab_scalars);
      if (const int k = tile_threads - 1 - fresh_thread(); scaled && diagonal_ != nullptr && k < depth)
        copy_async(to + slab_scalars + (k + 1) * pitch - 1, diagonal_ + first + k, first + k < end);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  }

  T* shared_;
  Feed<T> a_, b_;
  const T* diagonal_;
  bool conjugates_b_;
};

}  // namespace arborlu::detail::cuda
