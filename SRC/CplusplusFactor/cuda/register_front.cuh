// A small front, which a warp or part of one assembles in shared memory and eliminates in its registers.
#pragma once

#include "CplusplusFactor/cuda/pivots.cuh"
#include "CplusplusFactor/cuda/scatter.cuh"

namespace arborlu::detail::cuda {

// Where the factors of a front go, as in Front.
template <class T>
struct Panels {
  T *lower, *upper;
  Index ld, upper_ld;
  Index size, pivots, position;
};

template <class T, int Size>
struct WarpMemory {
  static constexpr int pitch = Size + 1;  // Odd, so that rows are free of bank conflicts too.
  static constexpr int most_pieces = Size / 2;
  T entries[Size * pitch];
  union {
    Piece pieces[most_pieces];
    ColumnWeights<T> weights[Size];
  };
  PivotKind kinds[Size];

  __device__ T& operator()(int row, int column) { return entries[row + column * pitch]; }
};

// Each elimination step publishes its pivot's column and row in shared memory and applies them, and does
// nothing else, because the next step must wait for it. Shared memory therefore ends up holding L D and U,
// which are checked and stored afterwards. The registers of rows and columns that are eliminated, or lie
// beyond the front, fill with garbage that is never used.
template <class T, class Team, int Size, bool symmetric>
class RegisterFront {
 public:
  static constexpr int rows = Size / Team::down, columns = Size / Team::across;  // Of one thread.
  using Shared = WarpMemory<T, Size>;

  __device__ explicit RegisterFront(Shared& shared) : s_(shared) {}

  // Calls visit(entry, row, column) on this thread's entries. A symmetric front skips the blocks above its
  // diagonal.
  template <class Visit>
  __device__ void for_entries(Visit visit) {
#pragma unroll
    for (int j = 0; j < columns; ++j)
#pragma unroll
      for (int i = 0; i < rows; ++i)
        if (!symmetric || i >= block_row(j)) visit(a_[i][j], team_.row(i), team_.column(j));
  }

  __device__ void read_kinds(const Pivoting<T>& pivoting, Index position, Index pivots) {
    for (int k = team_.rank; k < pivots; k += Team::threads) s_.kinds[k] = pivoting.kind(position + k);
  }

  __device__ void eliminate(const Pivoting<T>& pivoting, Index pivots) {
    const bool hermitian = symmetric && is_complex<T> && is_hermitian(pivoting.symmetry);
#pragma unroll
    for (int j0 = 0; j0 < columns; ++j0) {
      const int end = min(pivots, (j0 + 1) * Team::across);
#pragma unroll 1
      for (int k = j0 * Team::across; k < end; ++k) {
        publish(k, j0);
        const PivotKind kind = s_.kinds[k];
        if (!symmetric || kind <= PivotKind::null) {
          const T inverse = inverse_of_pivot(pivoting, hermitian ? real_part(s_(k, k)) : s_(k, k), kind);
          subtract([&](int i) { return s_(i, k) * inverse; }, k, hermitian, j0);
        } else if (kind == PivotKind::pair_second) {
          const PairInverse<T> d(s_(k - 1, k - 1), s_(k, k - 1), s_(k, k), hermitian);
#pragma unroll 1
          for (int half = 0; half < 2; ++half) {
            const T left = half == 0 ? d.a : d.b_above, right = half == 0 ? d.b : d.c;
            subtract([&](int i) { return s_(i, k - 1) * left + s_(i, k) * right; }, k - 1 + half, hermitian,
                     j0);
          }
        }
      }
    }
  }

  // Reads shared memory only, so the registers are free by now.
  __device__ void store_factors(const Pivoting<T>& pivoting, const Panels<T>& out) const {
    for (int k = team_.rank; k < out.pivots; k += Team::threads) weigh_pivot(pivoting, out.position, k);
    team_.sync();
    bool excessive = false;
    for (int k = team_.column(0); k < out.pivots; k += Team::across) {
      const ColumnWeights<T> w = s_.weights[k];
      T* lower = global(out.lower + k * out.ld);
      T* upper = global(out.upper + (k * out.upper_ld - out.pivots));
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        const int row = team_.row(i);
        T value = s_(row, k);
        value = row > k ? value * w.own : row == k ? w.other : value;
        if (symmetric && w.partner != 0)
          value = row == k + w.partner ? T(0) : value + s_(row, k + w.partner) * w.other;
        excessive |= row > k && row < out.size && pivoting.is_excessive(value);
        if (row < out.size && (!symmetric || row > k)) lower[row] = value;
        if (!symmetric && row >= out.pivots && row < out.size) upper[row] = s_(k, row);
      }
    }
    if (excessive) pivoting.flag(breakdown);
  }

 private:
  // The block of rows that holds the diagonal of block column j.
  __device__ static constexpr int block_row(int j) { return j * Team::across / Team::down; }

  __device__ void publish(int k, int j0) {
    const int i0 = block_row(j0);
    if (team_.column(j0) == k) {
#pragma unroll
      for (int i = 0; i < rows; ++i)
        if (i > i0 || (i == i0 && team_.row(i) >= k)) s_(team_.row(i), team_.column(j0)) = a_[i][j0];
    }
    if (!symmetric && team_.row(i0) == k) {
#pragma unroll
      for (int j = 0; j < columns; ++j)
        if (j > j0 || (j == j0 && team_.column(j) > k)) s_(team_.row(i0), team_.column(j)) = a_[i0][j];
    }
    team_.sync();
  }

  // Subtracts multiplier(row) times row k of U, which in a symmetric front is column k of L D.
  template <class Multiplier>
  __device__ void subtract(Multiplier multiplier, int k, bool conjugated, int j0) {
    T l[rows];
#pragma unroll
    for (int i = 0; i < rows; ++i)
      if (i >= block_row(j0)) l[i] = multiplier(team_.row(i));
#pragma unroll
    for (int j = 0; j < columns; ++j) {
      if (j < j0) continue;
      const T u = symmetric ? conjugate_if(conjugated, s_(team_.column(j), k)) : s_(k, team_.column(j));
#pragma unroll
      for (int i = 0; i < rows; ++i)
        if (i >= block_row(symmetric ? j : j0)) a_[i][j] = minus_product(a_[i][j], l[i], u);
    }
  }

  __device__ void weigh_pivot(const Pivoting<T>& pivoting, Index position, int k) const {
    const PivotKind kind = s_.kinds[k];
    if (!symmetric || kind <= PivotKind::null) {
      const T pivot = pivoting.admit(s_(k, k), kind);
      pivoting.diagonal[position + k] = pivot;
      s_.weights[k] = ColumnWeights<T>::single(pivot);
      s_.weights[k].other = pivot;  // For U's diagonal.
      return;
    }
    const int top = kind == PivotKind::pair_first ? k : k - 1;
    const T d11 = s_(top, top), d21 = s_(top + 1, top), d22 = s_(top + 1, top + 1);
    if (top == k) pivoting.record_pair(position + k, d11, d21, d22);
    s_.weights[k] = ColumnWeights<T>::of_pair(kind, {d11, d21, d22, is_hermitian(pivoting.symmetry)});
  }

  Team team_;
  Shared& s_;
  T a_[rows][columns];
};

// The whole team calls this. The relay gives each child's signal, waits for those, and tells the parent.
template <bool symmetric, int Budget, class Team, class T, int Size, class Relay>
__device__ void factor_small_front(const FrontView<T>& view, const Front& f, WarpMemory<T, Size>& memory,
                                   Relay relay) {
  constexpr int most_pieces = WarpMemory<T, Size>::most_pieces;
  using Registers = RegisterFront<T, Team, Size, symmetric>;
  const Team team;
  const Scatter<T, Team, symmetric, Budget, Size> scatter(view, {memory.entries, memory.pitch, {0, 0}});
  Registers(memory).for_entries([&](T&, int row, int column) { memory(row, column) = 0; });
  Registers(memory).read_kinds(view.pivoting, f.first, f.pivots);
  team.sync();
  const auto listed = [&](Index end) { return min(end - f.children.begin, most_pieces); };
  const auto signal_of = [&](Index end) {
    return Team().rank < listed(end) ? relay.signal_of(end - 1 - Team().rank) : Signal{};
  };
  const auto child_of = [&](Index end) {
    return Team().rank < listed(end) ? view.children[end - 1 - Team().rank] : Child{};
  };
  Index end = f.children.end;
  Child child = child_of(end);
  Signal signal = signal_of(end);
  scatter.place_slots(f.slots);
  await_earlier_bands(view, listed(end) > 0);
#pragma unroll 1
  for (int done = 0; end > f.children.begin;) {
    if (done == 0 && Team().rank < most_pieces)
      memory.pieces[Team().rank] = Piece::of(child, {0, child.size}, {0, child.size});
    const int arrived = min(relay.await(signal, done), listed(end));
    Team().sync();
    scatter.add(memory.pieces + done, arrived - done);
    Team().sync();
    done = arrived < listed(end) ? arrived : 0;
    if (done == 0) end -= most_pieces;
    child = done == 0 ? child_of(end) : Child{};
    signal = signal_of(end);
  }
  team.sync();
  Registers front(memory);
  front.for_entries([&](T& entry, int row, int column) { entry = memory(row, column); });
  team.sync();
  front.eliminate(view.pivoting, f.pivots);
  const int m = f.size, s = f.pivots, ld = f.update_ld;
  T* update = view.arena + f.update - s * (ld + 1);
  front.for_entries([&](T& entry, int row, int column) {
    if (column >= s && row >= (symmetric ? column : s) && row < m && column < m)
      (update + (column * ld - (symmetric ? left_out(column - s, f.packing) : 0)))[row] = entry;
  });
  relay.pass_on();
  Registers(memory).store_factors(view.pivoting,
                                  {view.arena + f.lower, view.arena + f.upper, f.ld, ld, m, s, f.first});
}

}  // namespace arborlu::detail::cuda
