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

// Eight columns at a time are solved by shuffles within each four lanes, and applied to the later ones by the
// tensor cores. Taking the even and then the odd ones of the eight makes the accumulator's layout that of an
// operand.
template <int Half, bool unit, class T>
__device__ void substitute(Rows<T>& x, const SharedTriangle<T>& r, Index n) {
  constexpr int pitch = SharedTriangle<T>::pitch;
  const Lane& lane = x.lane;
#pragma unroll
  for (int j = Half * half_side / 4; j < (Half + 1) * half_side / 4; j += 2) {
    if (4 * j >= n) break;
    // Dividing these columns of X and of R by the diagonal first keeps that out of the chain of shuffles.
    const T scale[2] = {r.inverse_diagonal[x.column(j)], r.inverse_diagonal[x.column(j + 1)]};
#pragma unroll
    for (int odd = 0; odd < 2 && !unit; ++odd) {
      x.c[0][j + odd] *= scale[odd];
      x.c[1][j + odd] *= scale[odd];
    }
#pragma unroll
    for (int k = 0; k < 7; ++k) {
      const T known[2] = {shuffle(x.c[0][j + k % 2], 4 * lane.g + k / 2),
                          shuffle(x.c[1][j + k % 2], 4 * lane.g + k / 2)};
#pragma unroll
      for (int odd = 0; odd < 2; ++odd) {
        T entry = r.above[(4 * j + k) * pitch + x.column(j + odd)];
        if (!unit) entry *= scale[odd];
        x.c[0][j + odd] = minus_product(x.c[0][j + odd], known[0], entry);
        x.c[1][j + odd] = minus_product(x.c[1][j + odd], known[1], entry);
      }
    }
#pragma unroll
    for (int later = j + 2; later < Rows<T>::columns; later += 2) {
      if (4 * later >= n) break;
#pragma unroll
      for (int odd = 0; odd < 2; ++odd)
        multiply_add(x.c[0][later], x.c[0][later + 1], x.c[1][later], x.c[1][later + 1], -x.c[0][j + odd],
                     -x.c[1][j + odd], r.above[x.column(j + odd) * pitch + 4 * later + lane.g]);
    }
  }
}

// Turns W = L D into L. A pair's two columns may lie in neighbouring lanes, or at the ends of neighbouring
// eights.
template <class T>
__device__ void divide_by_pivots(Rows<T>& x, const ColumnWeights<T>* weights, bool hermitian) {
  const int quad = 4 * x.lane.g, t = x.lane.t;
#pragma unroll
  for (int i = 0; i < Rows<T>::rows; ++i) {
    T before = 0;
#pragma unroll
    for (int j = 0; j < Rows<T>::columns; j += 2) {
      const T even = x.c[i][j], odd = x.c[i][j + 1], after = x.c[i][min(j + 2, Rows<T>::columns - 1)];
      const T left = shuffle(t == 3 ? before : odd, quad + (t + 3) % 4),
              right = shuffle(t == 0 ? after : even, quad + (t + 1) % 4);
      const auto weigh = [&](int column, T own, T previous, T next) {
        const ColumnWeights<T>& w = weights[column];
        return conjugate_if(hermitian, own) * w.own +
               conjugate_if(hermitian, w.partner < 0 ? previous : next) * w.other;
      };
      x.c[i][j] = weigh(x.column(j), even, left, odd);
      x.c[i][j + 1] = weigh(x.column(j + 1), odd, even, right);
      before = odd;
      __syncwarp();  // Or all the shuffles would come first, and their results would not fit the registers.
    }
  }
}

template <class T>
__device__ Window<T> rows_of(const TrsmOp<T>& op, Index top, Index rows) {
  const int row_step = op.x_transposed ? op.x_ld : 1, column_step = op.x_transposed ? 1 : op.x_ld;
  return {op.x + Count{top} * row_step, row_step, column_step, rows, op.n};
}

// Stores half of the solved columns, first dividing them by their 1 x 1 pivots if `divides`.
// It then stores W too, if that is kept.
template <int Half, class T>
__device__ void store_half(const Pivoting<T>& pivoting, const TrsmOp<T>& op,
                           const SharedTriangle<T>& triangle, Rows<T>& x, Window<T> w, bool divides) {
  if (Half * half_side >= op.n) return;
  const bool hermitian = is_complex<T> && is_hermitian(pivoting.symmetry);
  const Count to_w = divides ? op.w - op.x : 0;
  bool excessive = false;
#pragma unroll
  for (int j = Half * half_side / 4; j < (Half + 1) * half_side / 4; ++j) {
    const int column = x.column(j);
    T* const line = offset(w.corner, column, w.column_step);
#pragma unroll
    for (int i = 0; i < Rows<T>::rows; ++i) {
      const T entry = divides ? conjugate_if(hermitian, x.c[i][j]) * triangle.weights[column].own : x.c[i][j];
      if (column >= w.columns || x.row(i) >= w.rows) continue;
      *offset(line, x.row(i), w.row_step) = entry;
      if (divides && to_w != 0) *offset(line + to_w, x.row(i), w.row_step) = x.c[i][j];
      excessive |= pivoting.is_excessive(entry);
    }
  }
  if (excessive && op.triangle != Triangle::lower) pivoting.flag(breakdown);
}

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
  const bool hermitian = symmetric && is_complex<T> && is_hermitian(pivoting.symmetry);
  // A 2 x 2 pivot may join the halves.
  const auto has_pairs = [&] { return symmetric && op.w != op.x && pivoting.kinds != nullptr; };
  const auto stored = [&] { return tile.is_half && !has_pairs() ? half_side : 0; };
  const auto load = [&](Range part) {
    triangle.start_loading(op, part);
    if (symmetric) triangle.load_weights(pivoting, op);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  };
  if (hermitian) x.for_entries([](T& entry, int, int) { entry = conjugate(entry); });
  load({0, tile.is_half ? half_side : tile_side});
  if (x.first_row() < tile.rows) {
    substitute<0, symmetric>(x, triangle, op.n);
    if (!has_pairs()) store_half<0>(pivoting, op, triangle, x, rows_of(op, tile.top, tile.rows), symmetric);
  }
  if (tile.is_half) {
    await_rest(stored());
    load({half_side, tile_side});
  }
  if (x.first_row() < tile.rows) {
    substitute<1, symmetric>(x, triangle, op.n);
    if (has_pairs()) {
      x.store({op.w + tile.top, 1, op.x_ld, tile.rows, op.n});
      divide_by_pivots(x, triangle.weights, hermitian);
      store_half<0>(pivoting, op, triangle, x, rows_of(op, tile.top, tile.rows), false);
    }
    store_half<1>(pivoting, op, triangle, x, rows_of(op, tile.top, tile.rows), symmetric && !has_pairs());
  }
  return op.n - stored();
}

}  // namespace arborlu::detail::cuda
