#include "CplusplusFactor/cuda/launch.cuh"
#include "CplusplusFactor/cuda/shared_sweeps.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int substitute_threads = warp_size * warp_size;
// A block of the narrow product has this many entries of C's row, and this many threads sum for each.
constexpr int narrow_entries = 8, narrow_parts = 2 * warp_size,
              narrow_threads = narrow_entries * narrow_parts;

// A block takes one column of x, 32 rows at a time. All its threads multiply those rows by the part that is
// solved, with a warp along the triangle's unit stride, and then one warp substitutes. The rows are counted
// in the order in which they are solved.
template <class T>
__global__ void __launch_bounds__(substitute_threads)
    substitute_kernel(const __grid_constant__ SubstituteInTile<T> tile) {
  __shared__ T sums[warp_size][warp_size + 1], corner[warp_size][warp_size + 1];
  const int lane = thread_index() % warp_size, warp = thread_index() / warp_size;
  const int row = tile.triangle.row_step == 1 ? lane : warp, part = tile.triangle.row_step == 1 ? warp : lane;
  const auto place = [&](Index i) { return tile.forward ? i : tile.n - 1 - i; };
  const auto entry = [&](Index i, Index k) { return tile.triangle(place(i), place(k)); };
  const auto x = [&](Index i) -> T& { return tile.x[Count{place(i)} * tile.width + blockIdx.x]; };
  for (Index top = 0; top < tile.n; top += warp_size) {
    const Index i = top + row;
    T sum = part == 0 && i < tile.n ? x(i) : T(0);
    const T near = i < tile.n && part <= row ? entry(i, top + part) : T(part == row ? 1 : 0);
#pragma unroll 4
    for (Index k = part; k < (i < tile.n ? top : 0); k += warp_size)
      sum = minus_product(sum, entry(i, k), x(k));
    sums[row][part] = sum;
    corner[row][part] = part != row ? near : tile.unit ? T(1) : T(1) / near;
    __syncthreads();
    if (warp == 0) {
      T own = 0;
      for (int k = 0; k < warp_size; ++k) own += sums[lane][k];
      const T inverse = corner[lane][lane];
#pragma unroll 8
      for (int k = 0; k < warp_size; ++k) {
        const T known = shuffle(own * inverse, k);
        if (lane > k) own = minus_product(own, corner[lane][k], known);
      }
      if (top + lane < tile.n) x(top + lane) = own * inverse;
    }
    __syncthreads();
  }
}

// Neighbouring threads follow B's unit stride.
template <int Width, class T>
__global__ void __launch_bounds__(narrow_threads) narrow_kernel(const __grid_constant__ GemmOp<T> op) {
  __shared__ T parts[narrow_entries][narrow_parts + 1];
  const int t = thread_index(), lane = t % warp_size, warp = t / warp_size;
  const int entry = op.b_transposed ? t / narrow_parts : t % narrow_entries;
  const int part = op.b_transposed ? t % narrow_parts : t / narrow_entries;
  const Index first = static_cast<Index>(blockIdx.x) * narrow_entries, j = first + entry;
  const Strided<T> b = op.b_transposed ? Strided<T>{op.b, op.b_ld, 1} : Strided<T>{op.b, 1, op.b_ld};
  T sums[Width] = {};
#pragma unroll 4
  for (Index k = part; k < (j < op.n ? op.k : 0); k += narrow_parts) {
    const T factor = b(j, k);
#pragma unroll
    for (int c = 0; c < Width; ++c) sums[c] = minus_product(sums[c], op.a[Count{k} * Width + c], factor);
  }
#pragma unroll
  for (int c = 0; c < Width; ++c) {
    parts[entry][part] = sums[c];
    __syncthreads();
    if (warp < narrow_entries && first + warp < op.n) {
      T sum = parts[warp][lane] + parts[warp][lane + warp_size];
      for (int step = warp_size / 2; step > 0; step /= 2) sum += shuffle(sum, lane ^ step);
      if (lane == 0) op.c[Count{first + warp} * Width + c] += sum;
    }
    __syncthreads();
  }
}

}  // namespace

template <class T>
void substitute(Queue queue, const SubstituteInTile<T>& tile) {
  launch(queue, {blocks(tile.width), substitute_threads}, substitute_kernel<T>, tile);
}

template <class T>
void multiply_narrow(Queue queue, const GemmOp<T>& op) {
  launch(queue, {blocks(divide_up(op.n, narrow_entries)), narrow_threads},
         op.m == 1 ? narrow_kernel<1, T> : narrow_kernel<column_group, T>, op);
}

ARBORLU_INSTANTIATE(substitute);
ARBORLU_INSTANTIATE(multiply_narrow);

}  // namespace arborlu::detail::cuda
