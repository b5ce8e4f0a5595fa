// A launch of few tiles takes as long as one tile does. So here four blocks share each tile, and each warp
// reads the operands of its 16 x 16 entries straight into registers, with no barrier in its loop.
#include "CplusplusFactor/cuda/gemm_quarters.h"
#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int quarter_side = tile_side / 2, patch_side = quarter_side / 2;

// A warp's part of C, in the layout of the tensor cores.
template <class T>
struct Patch {
  static constexpr int rows = patch_side / 8, columns = patch_side / 4;  // Of one thread.

  T c[rows][columns] = {};
  Lane lane;

  // Within the quarter.
  __device__ int first_row() const { return lane.warp % 2 * patch_side; }
  __device__ int first_column() const { return lane.warp / 2 * patch_side; }
  __device__ int row(int i) const { return first_row() + 8 * i + lane.g; }
  __device__ int column(int j) const { return first_column() + j / 2 * 8 + 2 * lane.t + j % 2; }

  template <class Visit>
  __device__ void for_entries(const GemmOp<T>& op, Place corner, Visit visit) {
#pragma unroll
    for (int j = 0; j < columns; ++j)
#pragma unroll
      for (int i = 0; i < rows; ++i)
        if (corner.row + row(i) < op.m && corner.column + column(j) < op.n)
          visit(c[i][j], *offset(op.c + corner.row + row(i), corner.column + column(j), op.c_ld));
  }
};

// A few columns of a patch's rows of A and of B.
template <class T>
class Operands {
 public:
  static constexpr int steps = sizeof(T) > 8 ? 2 : 4, depth = 4 * steps;

  // Rows beyond the end repeat the last one, and their results are not stored.
  __device__ void load(const GemmOp<T>& op, Place patch, Lane lane, Index first) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const T* a = op.a + min(patch.row + 8 * half + lane.g, op.m - 1);
      const T* b =
          offset(op.b, min(patch.column + 8 * half + lane.g, op.n - 1), op.b_transposed ? op.b_ld : 1);
#pragma unroll
      for (int s = 0; s < steps; ++s) {
        const Index k = first + 4 * s + lane.t;
        a_[s][half] = k < op.k ? *offset(a, k, op.a_ld) : T(0);
        b_[s][half] = k < op.k ? *offset(b, k, op.b_transposed ? 1 : op.b_ld) : T(0);
      }
    }
  }

  __device__ void subtract_from(Patch<T>& sum) const {
#pragma unroll
    for (int s = 0; s < steps; s += 2) {
      const auto of = [&](const T(&x)[steps][2], int half) { return Steps<T>{x[s][half], x[s + 1][half]}; };
#pragma unroll
      for (int j = 0; j < Patch<T>::columns; j += 2)
        multiply_add(sum.c[0][j], sum.c[0][j + 1], sum.c[1][j], sum.c[1][j + 1], -of(a_, 0), -of(a_, 1),
                     of(b_, j / 2));
    }
  }

 private:
  T a_[steps][2], b_[steps][2];
};

// One set of operands is loaded while the other is multiplied.
template <class T>
__device__ void multiply(const GemmOp<T>& op, Place patch, Patch<T>& sum) {
  constexpr int depth = Operands<T>::depth;
  Operands<T> even, odd;
  even.load(op, patch, sum.lane, 0);
#pragma unroll 1
  for (Index first = 0; first < op.k; first += 2 * depth) {
    odd.load(op, patch, sum.lane, first + depth);
    even.subtract_from(sum);
    even.load(op, patch, sum.lane, first + 2 * depth);
    if (first + depth < op.k) odd.subtract_from(sum);
  }
}

template <class T>
__global__ void __launch_bounds__(tile_threads, is_complex<T> ? 3 : 4)
    gemm_quarters_kernel(TileList<GemmOp<T>> list, const __grid_constant__ GemmOp<T> only) {
  const auto [op, number] = task_of(list, only);
  const Place tile = tile_corner(op, {tile_side, tile_side}, number);
  const auto quarter = static_cast<int>(blockIdx.y);
  const Place corner{tile.row + quarter % 2 * quarter_side, tile.column + quarter / 2 * quarter_side};
  take_turn();
  Patch<T> sum;
  const Place patch{corner.row + sum.first_row(), corner.column + sum.first_column()};
  if (patch.row >= op.m || patch.column >= op.n) return;
  sum.for_entries(op, corner, [](T& entry, const T& stored) { entry = stored; });
  if (!op.lower || patch.row >= patch.column) multiply(op, patch, sum);
  sum.for_entries(op, corner, [](const T& entry, T& stored) { stored = entry; });
}

}  // namespace

template <class T>
void update_quarters(Queue queue, TileList<GemmOp<T>> list, const GemmOp<T>& op) {
  launch(queue, {blocks(list.count, 4), tile_threads, 0, Start::early_if_recorded}, gemm_quarters_kernel<T>,
         list, op);
}

ARBORLU_INSTANTIATE(update_quarters);

}  // namespace arborlu::detail::cuda
