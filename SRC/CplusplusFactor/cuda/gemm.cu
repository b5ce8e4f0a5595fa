// The variable-size batched GEMM as a launch of its own, for searches, dense fronts and shared ones.
#include "CplusplusFactor/cuda/gemm_quarters.h"
#include "CplusplusFactor/cuda/tile_product.cuh"

namespace arborlu::detail::cuda {
namespace {

// Quarters finish a launch sooner, but take more of the GPU for it. So a dense front's products, which mostly
// run beside other large ones, go that way only if they are very small. Complex tiles have four times the
// work.
template <class T>
bool goes_by_quarters(TileList<GemmOp<T>> list) {
  constexpr Count batched_tiles = 256, dense_tiles = 64;
  return list.count * (is_complex<T> ? 4 : 1) <= (list.ops != nullptr ? batched_tiles : dense_tiles);
}

template <class T>
__global__ void __launch_bounds__(tile_threads, resident_tiles<T>)
    gemm_kernel(TileList<GemmOp<T>> list, const __grid_constant__ GemmOp<T> only) {
  const auto [op, number] = task_of(list, only);
  const Place corner = tile_corner(op, {tile_side, tile_side}, number);
  take_turn();
  if (corner.column >= op.n) return;
  const Window<T> c{op.c + corner.row + Count{corner.column} * op.c_ld, 1, op.c_ld, op.m - corner.row,
                    op.n - corner.column};
  const int b_step = op.b_transposed ? op.b_ld : 1;
  const TileProduct<T, false> product(
      dynamic_shared<T>(), {op.a + corner.row, op.a_ld, c.rows, layout_of<T>(op.a_ld, false)},
      {op.b + Count{corner.column} * b_step, op.b_ld, c.columns, layout_of<T>(op.b_ld, op.b_transposed)});
  product.start({0, op.k});
  Square<T> sum;
  sum.load(c);
  product.subtract_from(
      sum, {0, op.k},
      sum.first_row() < c.rows && sum.first_column() < c.columns &&
          (!op.lower || corner.row + sum.first_row() >= corner.column + sum.first_column()));
  sum.store(c);
}

}  // namespace

template <class T>
void multiply_tiles(Queue queue, TileList<GemmOp<T>> list, const GemmOp<T>& op) {
  if (goes_by_quarters(list)) return update_quarters(queue, list, op);
  launch(queue,
         {blocks(list.count), tile_threads, TileProduct<T, false>::shared_bytes, Start::early_if_recorded},
         gemm_kernel<T>, list, op);
}

ARBORLU_INSTANTIATE(multiply_tiles);

}  // namespace arborlu::detail::cuda
