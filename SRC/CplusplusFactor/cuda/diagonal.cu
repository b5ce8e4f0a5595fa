// Diagonal blocks: the variable-size batched LU, and the check of cuSOLVER's.
#include "CplusplusFactor/cuda/shared_front.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int pitch = front_pitch(tile_side);

template <class T>
struct DiagonalMemory {
  T entries[pitch * tile_side];
  PanelMemory<T> panel;
};

template <bool symmetric, class T>
__global__ void __launch_bounds__(tile_threads)
    diagonal_kernel(const __grid_constant__ Pivoting<T> pivoting, const LuOp<T>* ops, LuOp<T> only) {
  const LuOp<T> op = ops == nullptr ? only : ops[blockIdx.x];
  auto& memory = *dynamic_shared<DiagonalMemory<T>>();
  SharedFront<T, symmetric>::read_kinds(pivoting, memory.panel, op.position, op.n);
  take_turn();
  const int row = thread_index() % tile_side;
  for (int column = thread_index() / tile_side; column < op.n; column += tile_threads / tile_side)
    copy_async(memory.entries + row + column * pitch, offset(op.a + row, column, op.ld),
               row < op.n && (!symmetric || row >= column));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  const SharedFront<T, symmetric> front(pivoting, memory.panel, memory.entries, pitch, op.n, op.n,
                                        op.position, {op.a, nullptr, op.ld, 0});
  front.eliminate([](Range /*pivots*/) {});
  if (thread_index() < op.n) front.store_pivot(thread_index());
}

// One block for each column.
template <class T>
__global__ void adopt_kernel(const __grid_constant__ Pivoting<T> pivoting, LuOp<T> op, const int* info) {
  const auto j = static_cast<Index>(blockIdx.x);
  T* column = op.a + Count{j} * op.ld;
  const bool cholesky = pivoting.symmetry == Symmetry::definite;
  const T diagonal = column[j];
  bool failed = *info != 0;
  for (Index i = j + 1 + thread_index(); i < op.n; i += static_cast<Index>(blockDim.x)) {
    if (cholesky) {
      op.a[j + Count{i} * op.ld] = conjugate(column[i]) * real_part(diagonal);
      column[i] = column[i] * (1 / real_part(diagonal));
    }
    failed |= pivoting.is_excessive(column[i]);
  }
  if (failed) pivoting.flag(breakdown);
  if (threadIdx.x == 0)
    pivoting.diagonal[op.position + j] = pivoting.admit(*info != 0 ? T(0)
                                                        : cholesky ? diagonal * diagonal
                                                                   : diagonal,
                                                        PivotKind::single);
}

}  // namespace

template <class T>
void factor_tiles(Queue queue, const Pivoting<T>& pivoting, const LuOp<T>* ops, Index count,
                  const LuOp<T>& op) {
  launch(queue, {blocks(count), tile_threads, sizeof(DiagonalMemory<T>), Start::early_if_recorded},
         is_symmetric(pivoting.symmetry) ? diagonal_kernel<true, T> : diagonal_kernel<false, T>, pivoting,
         ops, op);
}

template <class T>
void adopt_block(Queue queue, const Pivoting<T>& pivoting, const LuOp<T>& op, const int* info) {
  launch(queue, {blocks(op.n), 256}, adopt_kernel<T>, pivoting, op, info);
}

#define INSTANTIATE(T)                                                                          \
  template void factor_tiles(Queue, const Pivoting<T>&, const LuOp<T>*, Index, const LuOp<T>&); \
  template void adopt_block(Queue, const Pivoting<T>&, const LuOp<T>&, const int*);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
