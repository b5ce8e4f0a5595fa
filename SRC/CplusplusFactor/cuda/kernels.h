// The host's calls of our own kernels, apart from the solves'. A function that takes both a list and an
// operation runs the list, or the one operation if the list's pointer is null.
#pragma once

#include "CplusplusFactor/backend.h"
#include "device/cuda/queue.h"

namespace arborlu::detail::cuda {

constexpr Index tile_side = 64;  // Of diagonal blocks, and of the tiles of TRSM, GEMM and the solves.

// Up to warp_front rows, a warp or part of one keeps a front in its registers. A block keeps a larger one in
// shared memory, of which a multiprocessor has enough for four fronts of 76 rows, or three of 92.
constexpr std::array<Index, 6> fused_sizes{8, 16, 32, 64, 76, 92};
constexpr Index warp_front = 32;

// The number of fused sizes in use. Some GPUs lack the shared memory for more than 64 rows of complex
// doubles.
template <class T>
constexpr int fused_classes = sizeof(T) <= 8 ? 6 : 4;

// How many tiles a multiprocessor works on at once. The registers of their sums decide it.
template <class T>
constexpr int resident_tiles = sizeof(T) > 8   ? 2
                               : is_complex<T> ? 3
                                               : 4;

template <class T>
void run_marshaller(Queue queue, Index count, const Marshaller<T>& functor);

template <class T>
void run_vector_functor(Queue queue, Count rows, Index columns, const VectorFunctor<T>& functor);

template <class T>
void run_row_functor(Queue queue, Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima);

template <class T>
void run_teams(Queue queue, Index tasks, Index rows, const TeamFunctor<T>& functor);

template <class T>
void factor_fused(Queue queue, const FrontView<T>& view, const Batch& batch);

template <class T>
void factor_tiles(Queue queue, const Pivoting<T>& pivoting, const LuOp<T>* ops, Index count,
                  const LuOp<T>& op);

// Records and checks the pivots of a block that cuSOLVER factored, and turns a Cholesky factor into L and U.
template <class T>
void adopt_block(Queue queue, const Pivoting<T>& pivoting, const LuOp<T>& op, const int* info);

template <class T>
void solve_tiles(Queue queue, const Pivoting<T>& pivoting, TileList<TrsmOp<T>> list, const TrsmOp<T>& op);

template <class T>
void multiply_tiles(Queue queue, TileList<GemmOp<T>> list, const GemmOp<T>& op);

void sort_slots(Queue queue, const SlotSort& sort);

// If `rough`, long products of real floats round their operands to 11 bits, as cuBLAS's TF32 mode does.
template <class T>
void run_tasks(Queue queue, const FrontView<T>& view, const TaskView<T>& list, bool rough);

}  // namespace arborlu::detail::cuda
