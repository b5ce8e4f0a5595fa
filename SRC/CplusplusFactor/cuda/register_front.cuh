// Elimination in a front that is spread over the registers of a team of threads.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

// A Down x Across grid of threads that holds up to Size x Size entries, dealt out cyclically both ways.
template <int Size, int Down, int Across>
struct Team {
  static_assert(Down % Across == 0 && Size % Down == 0);
  static constexpr int size = Size, down = Down, across = Across, threads = Down * Across;
  static constexpr int rows = Size / Down, columns = Size / Across;  // Of one thread.
  static constexpr int per_block =
      threads > warp_size ? 1 : 128 / threads;  // Teams within a warp share a block.

  int rank = thread_index() % threads, member = thread_index() / threads;

  __device__ int row(int i) const { return rank % Down + i * Down; }
  __device__ int column(int j) const { return rank / Down + j * Across; }
  __device__ void sync() const {
    if constexpr (threads > warp_size)
      __syncthreads();
    else
      __syncwarp(whole_warp >> (warp_size - threads) << (member * threads % warp_size));
  }
};

// Where the factors of a front go, as in Front.
template <class T>
struct Panels {
  T *lower, *upper;
  Index ld, upper_ld;
  Index size, pivots, position;
};

// Each step publishes its pivot's column and row in shared memory, from where they are both stored and
// applied. Registers of rows and columns that are done, or beyond the front, fill with garbage that is never
// read.
template <class T, class Team>
class RegisterFront {
 public:
  // A step's lines are read until the next step's barrier, and those of a 2 x 2 pivot one step longer.
  static constexpr int generations = 4;
  static constexpr int shared_scalars = generations * 2 * Team::size;

  T a[Team::rows][Team::columns];

  __device__ RegisterFront(const Team& team, T* shared) : team_(team), shared_(shared) {}

  // Calls visit(entry, row, column) on this thread's entries.
  template <class Visit>
  __device__ void for_entries(Visit visit) {
#pragma unroll
    for (int j = 0; j < Team::columns; ++j)
#pragma unroll
      for (int i = 0; i < Team::rows; ++i) visit(a[i][j], team_.row(i), team_.column(j));
  }

  template <bool symmetric>
  __device__ void eliminate(const Pivoting<T>& pivoting, const Panels<T>& out) {
    bool excessive = false;
    PivotKind next_kind = out.pivots > 0 ? pivoting.kind(out.position) : PivotKind::single;
#pragma unroll
    for (int j0 = 0; j0 < Team::columns; ++j0) {
      const int i0 = j0 * Team::across / Team::down;
      const int end = min(out.pivots, (j0 + 1) * Team::across);
#pragma unroll 1
      for (int k = j0 * Team::across; k < end; ++k) {
        const PivotKind kind = next_kind;
        if (k + 1 < out.pivots) next_kind = pivoting.kind(out.position + k + 1);
        publish<symmetric>(k, i0, j0);
        if (!symmetric || kind <= PivotKind::null)
          excessive |= single_step<symmetric>(pivoting, out, kind, k, i0, j0);
        else if (kind == PivotKind::pair_second)
          excessive |= pair_step(pivoting, out, k - 1, i0, j0);
      }
    }
    if (excessive) pivoting.notice(alarm);
  }

 private:
  __device__ T* column_line(int k) const { return shared_ + k % generations * 2 * Team::size; }
  __device__ T* row_line(int k) const { return column_line(k) + Team::size; }

  template <bool symmetric>
  __device__ void publish(int k, int i0, int j0) {
    if (team_.column(j0) == k) {
#pragma unroll
      for (int i = 0; i < Team::rows; ++i)
        if (i >= i0) column_line(k)[team_.row(i)] = a[i][j0];
    }
    if (!symmetric && team_.row(i0) == k) {
#pragma unroll
      for (int j = 0; j < Team::columns; ++j)
        if (j >= j0) row_line(k)[team_.column(j)] = a[i0][j];
    }
    team_.sync();
  }

  // a -= multiplier(row) * line[column]
  template <bool symmetric, class Multiplier>
  __device__ void subtract(Multiplier multiplier, const T* line, bool conjugated, int i0, int j0) {
    T l[Team::rows];
#pragma unroll
    for (int i = 0; i < Team::rows; ++i)
      if (i >= i0) l[i] = multiplier(team_.row(i));
#pragma unroll
    for (int j = 0; j < Team::columns; ++j) {
      if (j < j0) continue;
      const T u = conjugate_if(conjugated, line[team_.column(j)]);
#pragma unroll
      for (int i = 0; i < Team::rows; ++i)
        if (i >= (symmetric ? j * Team::across / Team::down : i0)) a[i][j] = minus_product(a[i][j], l[i], u);
    }
  }

  template <bool symmetric>
  __device__ bool single_step(const Pivoting<T>& pivoting, const Panels<T>& out, PivotKind kind, int k,
                              int i0, int j0) {
    const T *column = column_line(k), *row = symmetric ? column : row_line(k);
    const T pivot = pivoting.admit(column[k], kind), inverse = T(1) / pivot;
    const auto multiplier = [&](int i) { return column[i] * inverse; };
    subtract<symmetric>(multiplier, row, symmetric && is_hermitian(pivoting.symmetry), i0, j0);
    bool excessive = false;
#pragma unroll
    for (int first = 0; first < Team::size; first += Team::threads) {
      const int i = first + team_.rank;
      if (i == k) pivoting.diagonal[out.position + k] = out.lower[k + Count{k} * out.ld] = pivot;
      if (i <= k || i >= out.size) continue;
      const T l = multiplier(i);
      out.lower[i + Count{k} * out.ld] = l;
      excessive |= pivoting.is_excessive(l);
      if (!symmetric)
        *(i < out.pivots ? out.lower + k + Count{i} * out.ld
                         : out.upper + (i - out.pivots) + k * out.upper_ld) = row[i];
    }
    return excessive;
  }

  __device__ bool pair_step(const Pivoting<T>& pivoting, const Panels<T>& out, int k, int i0, int j0) {
    const T *left = column_line(k), *right = column_line(k + 1);
    const bool hermitian = is_hermitian(pivoting.symmetry);
    const PairInverse<T> inverse(hermitian ? real_part(left[k]) : left[k], left[k + 1],
                                 hermitian ? real_part(right[k + 1]) : right[k + 1], hermitian);
    const auto first = [&](int i) { return inverse.first(left[i], right[i]); };
    const auto second = [&](int i) { return inverse.second(left[i], right[i]); };
    subtract<true>(first, left, hermitian, i0, j0);
    subtract<true>(second, right, hermitian, i0, j0);
    T* lower = out.lower + Count{k} * out.ld;
    if (team_.rank == 0) {
      pivoting.record_pair(out.position + k, left[k], left[k + 1], right[k + 1]);
      lower[k + 1] = 0;
    }
    bool excessive = false;
#pragma unroll 1
    for (int i = k + 2 + team_.rank; i < out.size; i += Team::threads)
      excessive |=
          pivoting.is_excessive(lower[i] = first(i)) | pivoting.is_excessive(lower[i + out.ld] = second(i));
    return excessive;
  }

  const Team& team_;
  T* shared_;
};

}  // namespace arborlu::detail::cuda
