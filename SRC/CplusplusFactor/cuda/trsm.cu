// The variable-size batched TRSM as a launch of its own, for searches, dense fronts and shared ones.
#include "CplusplusFactor/cuda/triangle.cuh"

namespace arborlu::detail::cuda {
namespace {

template <bool symmetric, class T>
__global__ void __launch_bounds__(tile_threads, resident_tiles<T>)
    trsm_kernel(const __grid_constant__ Pivoting<T> pivoting, TileList<TrsmOp<T>> list,
                const __grid_constant__ TrsmOp<T> only) {
  const auto [op, number] = task_of(list, only);
  const Index top = number * tile_side;
  take_turn();
  if (top >= op.rows) return;
  auto& triangle = *dynamic_shared<SharedTriangle<T>>();
  Rows<T> x;
  x.load(rows_of(op, top, op.rows - top));
  solve_tile<symmetric>(pivoting, op, triangle, x, {top, op.rows - top, false}, [](int /*stored*/) {});
}

}  // namespace

template <class T>
void solve_tiles(Queue queue, const Pivoting<T>& pivoting, TileList<TrsmOp<T>> list, const TrsmOp<T>& op) {
  const bool symmetric =
      list.ops == nullptr ? op.triangle == Triangle::lower_ld : is_symmetric(pivoting.symmetry);
  launch(queue, {blocks(list.count), tile_threads, sizeof(SharedTriangle<T>), Start::early_if_recorded},
         symmetric ? trsm_kernel<true, T> : trsm_kernel<false, T>, pivoting, list, op);
}

#define INSTANTIATE(T) \
  template void solve_tiles(Queue, const Pivoting<T>&, TileList<TrsmOp<T>>, const TrsmOp<T>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
