// Elimination by a block of four warps, in a front or a diagonal tile that lies in shared memory.
//
// It is Crout's method, eight pivots at a time. The tensor cores bring their columns and rows up to date, one
// warp factors the 8 x 8 diagonal block in its registers, and then each thread solves a row of L or a column
// of U. A symmetric front keeps D L^T in the place of U, so that both kinds have the same products.
// Everything waits for the warp that factors, so the others also do most of its next product.
#pragma once

#include "CplusplusFactor/cuda/pivots.cuh"
#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

template <class T>
struct alignas(16) PanelMemory {
  T block[8][8];  // The factored diagonal block, by rows.
  ColumnWeights<T> weights[8];
  PivotKind kinds[fused_sizes.back() + 8];
};

// Fragments are free of bank conflicts with this pitch.
ARBORLU_HD constexpr int front_pitch(int size) { return round_up(size + 4, 8) - 4; }

// Where the factors go: `lower` and `upper` are as in Front.
template <class T>
struct FactorPlaces {
  T *lower, *upper;
  Index ld, upper_ld;
};

template <class T, bool symmetric>
class SharedFront {
 public:
  __device__ SharedFront(const Pivoting<T>& pivoting, PanelMemory<T>& memory, T* entries, int pitch, int size,
                         int pivots, Index position, FactorPlaces<T> out)
      : pivoting_(pivoting),
        memory_(memory),
        a_(entries),
        pitch_(pitch),
        size_(size),
        pivots_(pivots),
        position_(position),
        out_(out) {}

  // A sync must come between this and eliminate().
  __device__ static void read_kinds(const Pivoting<T>& pivoting, PanelMemory<T>& memory, Index position,
                                    int pivots) {
    if (const int k = fresh_thread(); k < pivots + 8)
      memory.kinds[k] = k < pivots ? pivoting.kind(position + k) : PivotKind::single;
  }

  // Stores the factors apart from what store_pivot does, leaves the update as it is, and ends with a sync.
  // Before each eight pivots, the last warp calls progress() with those that it has just finished.
  template <class Progress>
  __device__ void eliminate(Progress progress) const {
    bool excessive = false;
#pragma unroll 1
    for (Range before{0, 0}; before.end < pivots_;) {
      const int first = before.end, width = width_at(first);
      if (fresh_thread() < warp_size) {
        factor_diagonal(before, width);
      } else if (first > 0) {
        if (fresh_thread() >= tile_threads - warp_size) progress(before);
        update_panels(first, width);
      }
      __syncthreads();
      excessive |= solve_panels(first, width);
      __syncthreads();
      before = {first, first + width};
    }
    if (excessive) pivoting_.flag(breakdown);
  }

  __device__ void store_update(const Front& f, T* arena) const {
    constexpr int groups = 4;
    const Lane lane;
    int turn = 0;
#pragma unroll 1
    for (int left = pivots_; left < size_; left += 8 * groups)
#pragma unroll 1
      for (int top = symmetric ? left : pivots_; top < size_; top += 16) {
        if (turn++ % 4 != lane.warp) continue;
        T c[groups][4];
        product<groups, false>(c, top, left, size_, {0, pivots_});
#pragma unroll
        for (int e = 0; e < 2 * groups; ++e) {
          const int column = left - pivots_ + e / 2 * 8 + 2 * lane.t + e % 2;
          T* const line =
              arena + f.update + (column * f.update_ld - (symmetric ? left_out(column, f.packing) : 0));
#pragma unroll
          for (int half = 0; half < 2; ++half)
            if (const int row = top - pivots_ + 8 * half + lane.g;
                row < size_ - pivots_ && (symmetric ? column <= row : column < size_ - pivots_))
              line[row] = c[e / 2][2 * half + e % 2];
        }
      }
  }

  // Checks and records pivot k, and stores the seven entries before it in its row and its column, which cover
  // its diagonal block.
  __device__ void store_pivot(int k) const {
    T* const diagonal = global(out_.lower) + k * (out_.ld + 1);
    bool excessive = false;
#pragma unroll
    for (int d = 1; d < 8; ++d) {
      if (d > k) break;
      const T multiplier = at(k, k - d);
      excessive |= pivoting_.is_excessive(multiplier);
      *offset(diagonal, -d, out_.ld) = multiplier;
      if (!symmetric) diagonal[-d] = at(k - d, k);
    }
    if (excessive) pivoting_.flag(breakdown);
    record_pivot(k, diagonal);
  }

 private:
  __device__ T& at(int row, int column) const { return a_[row + column * pitch_]; }
  __device__ bool hermitian() const { return symmetric && is_complex<T> && is_hermitian(pivoting_.symmetry); }

  // A 2 x 2 pivot is never cut.
  __device__ int width_at(int first) const {
    return min(pivots_ - first, symmetric && memory_.kinds[first + 7] == PivotKind::pair_first ? 7 : 8);
  }

  // Gives 16 rows of the columns left .. right - 1, in groups of 8, less the products of some pivots, which
  // are at most eight if `brief`. If `flipped`, they are of the front's transpose.
  template <int Groups, bool flipped, bool brief = false>
  __device__ void product(T (&c)[Groups][4], int top, int left, int right, Range inner) const {
    const Lane lane;
    const int down = flipped ? pitch_ : 1, across = flipped ? 1 : pitch_, last = size_ - 1;
    const T* const rows[2] = {a_ + min(top + lane.g, last) * down, a_ + min(top + 8 + lane.g, last) * down};
    const T* columns[Groups];
#pragma unroll
    for (int j = 0; j < Groups; ++j) {
      columns[j] = a_ + min(left + 8 * j + lane.g, last) * across;
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const int column = left + 8 * j + 2 * lane.t + e % 2;
        c[j][e] = top + e / 2 * 8 + lane.g <= last && column < right ? rows[e / 2][column * across] : T(0);
      }
    }
    const auto subtract = [&](int first) {
      const auto steps = [&](const T* line, int step) {
        const int k = first + lane.t;
        return Steps<T>{k < inner.end ? line[k * step] : T(0),
                        k + 4 < inner.end ? line[(k + 4) * step] : T(0)};
      };
      const Steps<T> a0 = -steps(rows[0], across), a1 = -steps(rows[1], across);
#pragma unroll
      for (int j = 0; j < Groups; ++j)
        multiply_add(c[j][0], c[j][1], c[j][2], c[j][3], a0, a1, steps(columns[j], down));
    };
    if constexpr (brief) {
      if (inner.end > 0) subtract(inner.begin);
    } else {
#pragma unroll(Groups == 1 ? 2 : 1)
      for (int first = inner.begin; first < inner.end; first += 8) subtract(first);
    }
  }

  // Stores the rows from `least` on.
  template <bool flipped>
  __device__ void store_panel(const T (&c)[4], int top, int least, int first, int width) const {
    const Lane lane;
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const int row = top + e / 2 * 8 + lane.g, column = 2 * lane.t + e % 2;
      if (row >= least && row < size_ && column < width)
        (flipped ? at(first + column, row) : at(row, first + column)) = c[e];
    }
  }

  // The first warp takes the 16 rows that hold the diagonal block, which lack only the last eight pivots.
  __device__ void factor_diagonal(Range before, int width) const {
    const Lane lane;
    const int first = before.end;
    const PivotKind kind = memory_.kinds[first + lane.thread % 8];
    T c[1][4];
    product<1, false, true>(c, first, first, first + width, before);
    T even = c[0][0], odd = c[0][1];
    store_panel<false>(c[0], first, first + width, first, width);
    if (__any_sync(whole_warp, kind != PivotKind::single))
      factor_block(even, odd, kind, first, width);
    else
      factor_plain_block(even, odd, width);
    memory_.block[lane.g][2 * lane.t] = even;
    memory_.block[lane.g][2 * lane.t + 1] = odd;
    const int end = lane.g >= width ? 0 : symmetric ? lane.g + 1 : width;
    if (2 * lane.t < end) at(first + lane.g, first + 2 * lane.t) = even;
    if (2 * lane.t + 1 < end) at(first + lane.g, first + 2 * lane.t + 1) = odd;
  }

  // The other warps take turns at the first warp's next 16 rows, the rest of L's panel, and U's.
  __device__ void update_panels(int first, int width) const {
    const int next = first + width, lower_parts = divide_up(size_ - first, 16);
    int part = fresh_thread() / warp_size - (next < pivots_ ? 1 : 0);
    T c[1][4];
#pragma unroll 1
    for (; part < lower_parts; part += 3) {
      const int top = part == 0 ? next : first + 16 * part, left = part == 0 ? next : first;
      const int columns = part == 0 ? width_at(next) : width;
      product<1, false>(c, top, left, left + columns, {0, first});
      store_panel<false>(c[0], top, top, left, columns);
    }
#pragma unroll 1
    for (int top = next + 16 * (part - lower_parts); !symmetric && top < size_; top += 3 * 16) {
      product<1, true>(c, top, first, next, {0, first});
      store_panel<true>(c[0], top, top, first, width);
    }
  }

  // Lane 4 g + t has the entries 2 t and 2 t + 1 of row g. The pivots stay unchecked on the diagonal. The
  // whole front waits for this chain, so it has no stores and no branches that differ between lanes. Every
  // lane computes the next pivot for itself, which lets the shuffles run beside the division.
  __device__ void factor_plain_block(T& even, T& odd, int width) const {
    const Lane lane;
    T own_inverse = 0, pivot = shuffle(even, 0);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (k % 2 == 0 && k >= width) break;
      T& column = k % 2 == 0 ? even : odd;
      const T inverse =
          inverse_of_pivot(pivoting_, hermitian() ? real_part(pivot) : pivot, PivotKind::single);
      own_inverse = lane.g == k ? inverse : own_inverse;
      if (k == 7) break;
      const T following = k % 2 == 0 ? odd : even;
      const T next_l = shuffle(column, 4 * (k + 1) + k / 2);
      const T next_u =
          symmetric ? conjugate_if(hermitian(), next_l) : shuffle(following, 4 * k + (k + 1) / 2);
      const T next_diagonal = shuffle(following, 4 * (k + 1) + (k + 1) / 2);
      const T mine = shuffle(column, 4 * lane.g + k / 2);
      const T u_even = symmetric ? shuffle(column, 8 * lane.t + k / 2) : shuffle(even, 4 * k + lane.t);
      const T u_odd = symmetric ? shuffle(column, 8 * lane.t + 4 + k / 2) : shuffle(odd, 4 * k + lane.t);
      pivot = minus_product(next_diagonal, next_l * inverse, next_u);
      const T multiplier = mine * inverse;
      const T next_even = minus_product(even, multiplier, conjugate_if(hermitian(), u_even));
      const T next_odd = minus_product(odd, multiplier, conjugate_if(hermitian(), u_odd));
      const bool below = lane.g > k;
      even = below && 2 * lane.t > k ? next_even : even;
      odd = below && 2 * lane.t + 1 > k ? next_odd : odd;
      column = below && lane.t == k / 2 ? multiplier : column;
    }
    if (lane.t == 0) memory_.weights[lane.g] = {own_inverse, T(0), 0};
  }

  // What one lane needs of a pivot's column and row: the pivot, the entry in its own row, and U's in its own
  // two columns.
  struct Cross {
    T pivot, mine, even, odd;
  };

  // The same with null or 2 x 2 pivots, whose kinds the first lanes have. A pair's third entry goes above the
  // diagonal.
  __device__ void factor_block(T& even, T& odd, PivotKind kind, int first, int width) const {
    const Lane lane;
    const unsigned pairs = __ballot_sync(whole_warp, kind == PivotKind::pair_first),
                   nulls = __ballot_sync(whole_warp, kind == PivotKind::null);
    const auto cross_of = [&](int k) {
      const T column = k % 2 == 0 ? even : odd;
      const auto of_u = [&](T own, int j) {
        return symmetric ? conjugate_if(hermitian(), shuffle(column, 4 * j + k / 2))
                         : shuffle(own, 4 * k + lane.t);
      };
      return Cross{shuffle(column, 4 * k + k / 2), shuffle(column, 4 * lane.g + k / 2),
                   of_u(even, 2 * lane.t), of_u(odd, 2 * lane.t + 1)};
    };
    ColumnWeights<T> own{};  // Of column g.
    T third = 0;
    // Column k takes its multipliers, and the columns after `last` lose their products.
    const auto apply = [&](int k, int last, T multiplier, const Cross& cross, ColumnWeights<T> weights) {
      const T next_even = minus_product(even, multiplier, cross.even);
      const T next_odd = minus_product(odd, multiplier, cross.odd);
      const bool below = lane.g > last;
      even = below && 2 * lane.t > last ? next_even : even;
      odd = below && 2 * lane.t + 1 > last ? next_odd : odd;
      const T entry = below ? multiplier : T(0);
      T& column = k % 2 == 0 ? even : odd;
      column = lane.g > k && lane.t == k / 2 ? entry : column;
      own.own = lane.g == k ? weights.own : own.own;
      own.other = lane.g == k ? weights.other : own.other;
      own.partner = lane.g == k ? weights.partner : own.partner;
    };
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (k >= width) break;
      if (symmetric && (pairs << 1 >> k & 1) != 0) continue;
      const Cross now = cross_of(k);
      if (!symmetric || k == 7 || (pairs >> k & 1) == 0) {
        const T inverse = inverse_of_pivot(pivoting_, hermitian() ? real_part(now.pivot) : now.pivot,
                                           (nulls >> k & 1) != 0 ? PivotKind::null : PivotKind::single);
        apply(k, k, now.mine * inverse, now, {inverse, T(0), 0});
      } else {
        const T below = shuffle(k % 2 == 0 ? even : odd, 4 * (k + 1) + k / 2);
        const Cross next = cross_of(k + 1);
        const PairInverse<T> d(now.pivot, below, next.pivot, hermitian());
        apply(k, k + 1, d.first(now.mine, next.mine), now,
              ColumnWeights<T>::of_pair(PivotKind::pair_first, d));
        apply(k + 1, k + 1, d.second(now.mine, next.mine), next,
              ColumnWeights<T>::of_pair(PivotKind::pair_second, d));
        third = lane.g == k ? below : third;
      }
    }
    if (lane.t != 0) return;
    memory_.weights[lane.g] = own;
    if (own.partner > 0) at(first + lane.g, first + lane.g + 1) = third;
  }

  // Solves for one line of a panel. It is a row of L in a general front if `by_upper`, and otherwise a column
  // of U, or of a symmetric front a row of L D. Returns whether a multiplier is excessive. Whatever lies
  // beyond the width is garbage that reaches no result.
  template <bool by_upper>
  __device__ bool solve_line(int line, int first, int width) const {
    constexpr bool is_row = by_upper || symmetric;
    T* const own = is_row ? &at(line, first) : &at(first, line);
    const int step = is_row ? pitch_ : 1;
    T x[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) x[c] = c < width ? own[c * step] : T(0);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (by_upper) x[k] *= memory_.weights[k].own;
#pragma unroll
      for (int c = k + 1; c < 8; ++c) {
        const T entry = by_upper ? memory_.block[k][c] : memory_.block[c][k];
        x[c] = minus_product(x[c], x[k], conjugate_if(hermitian(), entry));
      }
    }
    T solved[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) solved[c] = symmetric ? x[c] * memory_.weights[c].own : x[c];
    if (symmetric && pivoting_.kinds != nullptr) {
#pragma unroll
      for (int c = 0; c < 8; ++c) {
        const ColumnWeights<T> w = memory_.weights[c];
        const T partner = w.partner == 0 ? T(0) : w.partner < 0 ? x[max(c - 1, 0)] : x[min(c + 1, 7)];
        solved[c] += partner * w.other;
      }
    }
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      if (c < width) own[c * step] = solved[c];
      if (symmetric && c < width) at(first + c, line) = conjugate_if(hermitian(), x[c]);
    }
    const bool in_upper = !is_row && line >= pivots_;
    T* const out = is_row     ? offset(out_.lower + line, first, out_.ld)
                   : in_upper ? offset(out_.upper + (line - pivots_), first, out_.upper_ld)
                              : offset(out_.lower + first, line, out_.ld);
    const int out_step = is_row ? out_.ld : in_upper ? out_.upper_ld : 1;
    bool excessive = false;
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      if (c < width) *offset(out, c, out_step) = solved[c];
      excessive |= is_row && c < width && pivoting_.is_excessive(solved[c]);
    }
    return excessive;
  }

  // The rows of L are dealt from the first thread up, and the columns of U from the last down.
  __device__ bool solve_panels(int first, int width) const {
    if (const int line = first + width + tile_threads - 1 - fresh_thread(); !symmetric && line < size_)
      solve_line<false>(line, first, width);
    const int line = first + width + fresh_thread();
    return line < size_ && solve_line<!symmetric>(line, first, width);
  }

  __device__ void record_pivot(int k, T* place) const {
    const PivotKind kind = memory_.kinds[k];
    if (!symmetric || kind <= PivotKind::null) {
      const T pivot = pivoting_.admit(vanishes(at(k, k)) ? T(0) : at(k, k), kind);
      pivoting_.diagonal[position_ + k] = pivot;
      if (!symmetric) *place = pivot;
    } else if (kind == PivotKind::pair_first) {
      pivoting_.record_pair(position_ + k, at(k, k), at(k, k + 1), at(k + 1, k + 1));
    }
  }

  const Pivoting<T>& pivoting_;
  PanelMemory<T>& memory_;
  T* a_;
  int pitch_, size_, pivots_;
  Index position_;
  FactorPlaces<T> out_;
};

}  // namespace arborlu::detail::cuda
