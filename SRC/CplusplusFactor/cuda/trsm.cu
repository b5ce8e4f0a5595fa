// The variable-size batched TRSM. A block takes tile_side rows of X through the whole triangle, so blocks
// never wait for each other. It substitutes, and inverts nothing: pivots that passed a threshold can leave
// ill-conditioned tiles.
#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {
namespace {

template <class T>
using Rows = Accumulator<T, 4>;

constexpr int triangle_pitch = tile_side + 2;

// A diagonal tile R as D times a unit triangle, of which only the part above the diagonal is non-zero here.
template <class T>
struct UnitTriangle {
  T above[tile_side * triangle_pitch];  // By rows.
  T inverse_diagonal[tile_side];

  __device__ void load(Strided<T> r, Index n, bool unit) {
    const int along = thread_index() % tile_side, first = thread_index() / tile_side;
    constexpr int step = tile_threads / tile_side;
    // Threads lie along R's unit stride: down a column of U, whose rows are scaled, or along a row of L^T.
    const T scale = unit || along >= n ? T(1) : T(1) / r(along, along);
    if (first == 0) inverse_diagonal[along] = scale;
#pragma unroll 16
    for (int other = first; other < tile_side; other += step) {
      const int k = unit ? other : along, j = unit ? along : other;
      above[k * triangle_pitch + j] = k < j && j < n ? r(k, j) * scale : T(0);
    }
  }
};

// Eight columns at a time are solved by shuffles within each four lanes, and applied to the later ones by the
// tensor cores. Taking the even and then the odd ones of the eight makes the accumulator's layout that of an
// operand.
template <class T>
__device__ void substitute(Rows<T>& x, const UnitTriangle<T>& r, Index n) {
  const Lane& lane = x.lane;
#pragma unroll
  for (int j = 0; j < Rows<T>::columns; j += 2) {
    if (4 * j >= n) break;
#pragma unroll
    for (int k = 0; k < 7; ++k) {
      const T* line = r.above + (4 * j + k) * triangle_pitch + x.column(j);
#pragma unroll
      for (int i = 0; i < Rows<T>::rows; ++i) {
        const Wide<T> known = shuffle(x.c[i][j + k % 2], 4 * lane.g + k / 2);
        x.c[i][j] = minus_product(x.c[i][j], known, Wide<T>(line[0]));
        x.c[i][j + 1] = minus_product(x.c[i][j + 1], known, Wide<T>(line[1]));
      }
    }
#pragma unroll
    for (int later = j + 2; later < Rows<T>::columns; later += 2)
#pragma unroll
      for (int odd = 0; odd < 2; ++odd)
        mma(x.c[0][later], x.c[0][later + 1], x.c[1][later], x.c[1][later + 1], -x.c[0][j + odd],
            -x.c[1][j + odd], Wide<T>(r.above[x.column(j + odd) * triangle_pitch + 4 * later + lane.g]));
  }
}

// X := conj(W) D^-1 in some rows and columns. Returns whether a multiplier is excessive.
template <class T>
__device__ bool divide_by_pivots(const Pivoting<T>& pivoting, const TrsmOp<T>& op, Range rows, Range columns,
                                 T* weights) {
  const bool hermitian = is_hermitian(pivoting.symmetry);
  __shared__ int partners[tile_side];
  if (const int j = thread_index(); j < columns.size()) {
    const Index p = op.position + columns.begin + j;
    const PivotKind kind = pivoting.kind(p);
    const bool second = kind == PivotKind::pair_second;
    partners[j] = second ? -1 : kind == PivotKind::pair_first ? 1 : 0;
    if (partners[j] == 0) {
      weights[2 * j] = T(1) / pivoting.diagonal[p];
    } else {
      const Index top = second ? p - 1 : p;
      const PairInverse<T> d(pivoting.diagonal[top], pivoting.subdiagonal[top], pivoting.diagonal[top + 1],
                             hermitian);
      weights[2 * j] = second ? d.c : d.a;
      weights[2 * j + 1] = second ? d.b_above : d.b;
    }
  }
  __syncthreads();
  const Index row = rows.begin + thread_index() % tile_side;
  const T* __restrict w = op.w + row + Count{columns.begin} * op.x_ld;
  T* __restrict x = op.x + row + Count{columns.begin} * op.x_ld;
  bool excessive = false;
  constexpr int batch = 8, step = tile_threads / tile_side;
  for (int first = thread_index() / tile_side; first < columns.size() && row < rows.end;
       first += batch * step) {
    T l[batch];
#pragma unroll
    for (int b = 0, j = first; b < batch; ++b, j += step) {
      l[b] = j < columns.size() ? conjugate_if(hermitian, w[Count{j} * op.x_ld]) * weights[2 * j] : T(0);
      if (j < columns.size() && partners[j] != 0)
        l[b] += conjugate_if(hermitian, w[Count{j + partners[j]} * op.x_ld]) * weights[2 * j + 1];
    }
#pragma unroll
    for (int b = 0, j = first; b < batch; ++b, j += step) {
      if (j < columns.size()) x[Count{j} * op.x_ld] = l[b];
      excessive |= pivoting.is_excessive(l[b]);
    }
  }
  return excessive;
}

// For L D L^H it solves for W, as conj(X) L^-T, which needs no conjugate of L.
template <class T>
__global__ void __launch_bounds__(tile_threads, is_complex<T> ? 2 : 4)
    trsm_kernel(const __grid_constant__ Pivoting<T> pivoting, TileList<TrsmOp<T>> list,
                const __grid_constant__ TrsmOp<T> only) {
  await_earlier_kernels();
  const auto [op, number] = task_of(list, only);
  const Index top = number * tile_side, rows = op.rows - top;
  if (rows <= 0) return;
  admit_next_kernel();
  const bool unit = op.triangle != Triangle::upper, symmetric = op.triangle == Triangle::lower_ld;
  const bool conjugated = symmetric && is_hermitian(pivoting.symmetry);
  const Strided<T> r = unit ? Strided<T>{op.block, op.block_ld, 1} : Strided<T>{op.block, 1, op.block_ld};
  const Strided<T> given =
      (op.x_transposed ? Strided<T>{op.x, op.x_ld, 1} : Strided<T>{op.x, 1, op.x_ld}).from(top, 0);
  const Strided<T> solved{symmetric ? op.w + top : given.values, given.row_step, given.column_step};
  auto& triangle = *dynamic_shared<UnitTriangle<T>>();
  bool excessive = false;
  for (Index first = 0; first < op.n; first += tile_side) {
    const Index n = min(op.n - first, tile_side);
    TileProduct<T> product(dynamic_shared<T>(), {solved, rows}, {r.transposed().from(first, 0), n}, first);
    Rows<T> x;
    x.for_entries([&](Wide<T>& entry, int i, int j) {
      entry = Wide<T>(i < rows && j < n ? conjugate_if(conjugated, given(i, first + j)) : T(0));
    });
    product.subtract_from(x, true);
    if (first > 0) __syncthreads();
    triangle.load(r.from(first, first), n, unit);
    __syncthreads();
    if (x.first_row() < rows) substitute(x, triangle, n);
    x.for_entries([&](const Wide<T>& entry, int i, int j) {
      if (i >= rows || j >= n) return;
      const T value = T(entry) * triangle.inverse_diagonal[j];
      const_cast<T&>(solved(i, first + j)) = value;
      excessive |= !unit && pivoting.is_excessive(value);
    });
    __syncthreads();
    if (!symmetric) continue;
    excessive |= divide_by_pivots(pivoting, op, {top, op.rows}, {first, first + n}, triangle.above);
    __syncthreads();
  }
  if (excessive) pivoting.notice(alarm);
}

}  // namespace

template <class T>
void solve_tiles(Queue queue, const Pivoting<T>& pivoting, TileList<TrsmOp<T>> list, const TrsmOp<T>& op) {
  launch(queue,
         {blocks(list.count), tile_threads, std::max(TileProduct<T>::shared_bytes, sizeof(UnitTriangle<T>)),
          knob("EARLY", 0) != 0},
         trsm_kernel<T>, pivoting, list, op);
}

#define INSTANTIATE(T) \
  template void solve_tiles(Queue, const Pivoting<T>&, TileList<TrsmOp<T>>, const TrsmOp<T>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
