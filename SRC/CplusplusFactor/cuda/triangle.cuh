// One tile of a TRSM, for triangles of at most tile_side. A block keeps tile_side rows of X in registers. It
// substitutes, and inverts nothing: pivots that passed a threshold can leave ill-conditioned triangles.
#pragma once

#include "CplusplusFactor/cuda/pivots.cuh"
#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

template <class T>
using Rows = Accumulator<T, 4>;

// A task may solve the first half of its columns while the second half of the triangle is being factored.
constexpr int half_side = tile_side / 2;

// The upper triangular R of X R = B.
template <class T>
struct SharedTriangle {
  static constexpr int pitch = tile_side + 2;
  T above[tile_side * pitch];  // By rows. The 8 x 8 diagonal blocks have zeros on the diagonal and below.
  T inverse_diagonal[tile_side];
  ColumnWeights<T> weights[tile_side];

  // Starts loading some rows of R. Threads lie along the unit stride.
  __device__ void start_loading(const TrsmOp<T>& op, Range rows) {
    constexpr int step = tile_threads / tile_side;
    const bool by_columns = op.triangle == Triangle::upper;
    const int along = fresh_thread() % tile_side, own = fresh_thread() / tile_side, n = op.n;
    const bool in_rows = along >= rows.begin && along < rows.end;
    const Range wanted = by_columns ? Range{along + 1, n} : Range{0, along < n ? along : 0};
    const int first = own + (by_columns ? along / 8 * 8 : rows.begin);
    const int end =
        min(round_up(n, 8), by_columns ? (in_rows ? tile_side : 0) : min(rows.end, along / 8 * 8 + 8));
    const T* from = offset(op.block + along, first, op.block_ld);
    T* to = above + (by_columns ? along * pitch + first : first * pitch + along);
#pragma unroll 4
    for (int other = first; other < end;
         other += step, from += step * op.block_ld, to += by_columns ? step : step * pitch)
      copy_async(to, from, other >= wanted.begin && other < wanted.end);
    if (own == 0 && in_rows)
      inverse_diagonal[along] =
          by_columns && along < n ? reciprocal(global(op.block)[along * (op.block_ld + 1)]) : T(1);
  }

  __device__ void load_weights(const Pivoting<T>& pivoting, const TrsmOp<T>& op) {
    const int j = fresh_thread() - tile_side;
    if (j < 0) return;
    const Index p = op.position + j;
    const PivotKind kind = j < op.n ? pivoting.kind(p) : PivotKind::single;
    const Index top = kind == PivotKind::pair_second ? p - 1 : p;
    weights[j] =
        kind <= PivotKind::null
            ? ColumnWeights<T>::single(j < op.n ? pivoting.diagonal[p] : T(1))
            : ColumnWeights<T>::of_pair(kind, {pivoting.diagonal[top], pivoting.subdiagonal[top],
                                               pivoting.diagonal[top + 1], is_hermitian(pivoting.symmetry)});
  }
};

// A lane's entries of eight columns: two rows, each with an even column and the odd one after it.
template <class T>
struct Eight {
  T entry[2][2];
};

// Solves the columns from `first` on that lead x, by shuffles within each four lanes.
template <bool unit, class T>
__device__ Eight<T> substitute(const Rows<T>& x, const SharedTriangle<T>& r, int first) {
  constexpr int pitch = SharedTriangle<T>::pitch;
  const int column = first + 2 * x.lane.t;
  const T* const above = r.above + first * pitch + column;
  Eight<T> solved;
  // Dividing these columns of X and of R by the diagonal first keeps that out of the chain of shuffles.
  const T scale[2] = {r.inverse_diagonal[column], r.inverse_diagonal[column + 1]};
#pragma unroll
  for (int e = 0; e < 4; ++e)
    solved.entry[e / 2][e % 2] = unit ? x.c[e / 2][e % 2] : x.c[e / 2][e % 2] * scale[e % 2];
#pragma unroll
  for (int k = 0; k < 7; ++k) {
    const T known[2] = {shuffle(solved.entry[0][k % 2], 4 * x.lane.g + k / 2),
                        shuffle(solved.entry[1][k % 2], 4 * x.lane.g + k / 2)};
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      const T entry = unit ? above[k * pitch + odd] : above[k * pitch + odd] * scale[odd];
      solved.entry[0][odd] = minus_product(solved.entry[0][odd], known[0], entry);
      solved.entry[1][odd] = minus_product(solved.entry[1][odd], known[1], entry);
    }
  }
  return solved;
}

// Applies eight solved columns to the later ones, which move up to take their place. So the caller's loop
// needs no unrolling. Taking the even and then the odd ones makes the accumulator's layout that of an
// operand.
template <class T>
__device__ void advance(Rows<T>& x, const SharedTriangle<T>& r, const Eight<T>& solved, int first, int n) {
  constexpr int pitch = SharedTriangle<T>::pitch;
  const T* const above = r.above + (first + 2 * x.lane.t) * pitch + first + x.lane.g;
  const auto& known = solved.entry;
#pragma unroll
  for (int j = 0; j + 2 < Rows<T>::columns; j += 2) {
    const int later = 4 * j + 8;
    if (first + later >= n) break;
#pragma unroll
    for (int e = 0; e < 4; ++e) x.c[e / 2][j + e % 2] = x.c[e / 2][j + 2 + e % 2];
    multiply_add(x.c[0][j], x.c[0][j + 1], x.c[1][j], x.c[1][j + 1], -Steps<T>{known[0][0], known[0][1]},
                 -Steps<T>{known[1][0], known[1][1]}, Steps<T>{above[later], above[later + pitch]});
  }
}

template <class T>
__device__ Window<T> rows_of(const TrsmOp<T>& op, Index top, Index rows) {
  const int row_step = op.x_transposed ? op.x_ld : 1, column_step = op.x_transposed ? 1 : op.x_ld;
  return {op.x + Count{top} * row_step, row_step, column_step, rows, op.n};
}

// Stores the solved columns of a lane's two rows, and checks the multipliers. A symmetric front's columns are
// those of W, which is stored too if it is kept.
template <class T, bool symmetric>
class PanelWriter {
 public:
  __device__ PanelWriter(const Pivoting<T>& pivoting, const TrsmOp<T>& op, const SharedTriangle<T>& triangle,
                         const Rows<T>& x, Index top, Index rows)
      : pivoting_(pivoting), weights_(triangle.weights), lane_(x.lane), to_w_(symmetric ? op.w - op.x : 0) {
    const Window<T> w = rows_of(op, top, rows);
    window_ = {offset(w.corner, x.row(0), w.row_step), symmetric ? 1 : w.row_step, w.column_step,
               rows - x.row(0), w.columns};
  }

  __device__ bool has_pairs() const { return symmetric && to_w_ != 0 && pivoting_.kinds != nullptr; }
  __device__ bool met_excess() const { return is_excessive_; }

  __device__ void store(const Eight<T>& solved, int first) {
    const int column = first + 2 * lane_.t;
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      if (column + odd >= window_.columns) break;
      const T own[2] = {solved.entry[0][odd], solved.entry[1][odd]};
      if constexpr (symmetric) {
        if (to_w_ != 0) put(line(column + odd) + to_w_, own[0], own[1]);
        const ColumnWeights<T>& w = weights_[column + odd];
        if (w.partner == 0) put_multipliers(column + odd, of_w(own[0]) * w.own, of_w(own[1]) * w.own);
      } else {
        put_multipliers(column + odd, own[0], own[1]);
      }
    }
    if (has_pairs()) store_pairs(solved, column);
  }

 private:
  __device__ T of_w(T entry) const {
    return conjugate_if(is_complex<T> && is_hermitian(pivoting_.symmetry), entry);
  }
  __device__ T* line(int column) const { return offset(window_.corner, column, window_.column_step); }

  __device__ void put(T* place, T upper, T lower) const {
    if (window_.rows > 0) *place = upper;
    if (window_.rows > 8) *offset(place, 8, window_.row_step) = lower;
  }
  __device__ void put_multipliers(int column, T upper, T lower) {
    put(line(column), upper, lower);
    is_excessive_ |= (window_.rows > 0 && pivoting_.is_excessive(upper)) |
                     (window_.rows > 8 && pivoting_.is_excessive(lower));
  }

  // The lane that has a 2 x 2 pivot's second column stores both. The first may lie in the lane to its left,
  // or at the end of the eight columns before.
  __device__ void store_pairs(const Eight<T>& solved, int column) {
    T line[2][3];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const T odd = solved.entry[i][1];
      line[i][0] = of_w(shuffle(lane_.t == 3 ? last_[i] : odd, 4 * lane_.g + (lane_.t + 3) % 4));
      line[i][1] = of_w(solved.entry[i][0]);
      line[i][2] = of_w(odd);
      last_[i] = odd;
    }
    // Two neighbouring columns are never both second ones.
    const bool odd = weights_[column].partner >= 0;
    const int second = column + (odd ? 1 : 0);
    if (weights_[second].partner >= 0) return;
    const T firsts[2] = {odd ? line[0][1] : line[0][0], odd ? line[1][1] : line[1][0]};
    const T seconds[2] = {odd ? line[0][2] : line[0][1], odd ? line[1][2] : line[1][1]};
    const ColumnWeights<T> v = weights_[second - 1], w = weights_[second];
    put_multipliers(second - 1, firsts[0] * v.own + seconds[0] * v.other,
                    firsts[1] * v.own + seconds[1] * v.other);
    put_multipliers(second, seconds[0] * w.own + firsts[0] * w.other,
                    seconds[1] * w.own + firsts[1] * w.other);
  }

  const Pivoting<T>& pivoting_;
  const ColumnWeights<T>* weights_;
  Lane lane_;
  Count to_w_;
  Window<T> window_;  // From the lane's first row on.
  T last_[2] = {};
  bool is_excessive_ = false;
};

struct TileRows {
  Index top, rows;
  bool is_half;  // Only half of the triangle is there yet.
};

// The whole block calls this. It solves and stores some rows of X, which are in the registers.
// For L D L^H it solves for W, as conj(X) L^-T, which needs no conjugate of L.
//
// If only half of the triangle is there, it calls await_rest(how many columns it has stored) halfway, which
// must sync. It returns how many columns it has stored since.
template <bool symmetric, class T, class Await>
__device__ int solve_tile(const Pivoting<T>& pivoting, const TrsmOp<T>& op, SharedTriangle<T>& triangle,
                          Rows<T>& x, const TileRows& tile, Await await_rest) {
  if (symmetric && is_complex<T> && is_hermitian(pivoting.symmetry))
    x.for_entries([](T& entry, int, int) { entry = conjugate(entry); });
  PanelWriter<T, symmetric> writer(pivoting, op, triangle, x, tile.top, tile.rows);
  const int n = op.n, middle = tile.is_half ? half_side : tile_side;
  const int stored =
      tile.is_half && !writer.has_pairs() ? half_side : 0;  // A 2 x 2 pivot may join the halves.
#pragma unroll 1
  for (Range part{0, middle}; part.begin < n; part = {part.end, tile_side}) {
    if (part.begin > 0) await_rest(stored);
    triangle.start_loading(op, part);
    if (symmetric) triangle.load_weights(pivoting, op);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    const int end = x.first_row() < tile.rows ? min(part.end, n) : 0;
#pragma unroll 1
    for (int first = part.begin; first < end; first += 8) {
      const Eight<T> solved = substitute<symmetric>(x, triangle, first);
      advance(x, triangle, solved, first, n);
      writer.store(solved, first);
    }
  }
  if (writer.met_excess() && op.triangle != Triangle::lower) pivoting.flag(breakdown);
  return n - stored;
}

}  // namespace arborlu::detail::cuda
