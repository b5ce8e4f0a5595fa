// The kernel that runs functors over rows and columns.
#pragma once

#include "CplusplusFactor/cuda/clear.h"
#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

constexpr int vector_threads = 256;
constexpr Count most_blocks = 65535;     // Of a grid's second dimension.
constexpr Count reducing_blocks = 2048;  // Each ends in atomic operations on the same words.

// Non-negative doubles are ordered as their bits are.
__device__ inline double largest_in_warp(double x) {
  const int high = __reduce_max_sync(whole_warp, __double2hiint(x));
  const unsigned low = __double2hiint(x) == high ? __double2loint(x) : 0;
  return __hiloint2double(high, static_cast<int>(__reduce_max_sync(whole_warp, low)));
}

// The whole block calls this, and merges what its threads have found into maxima that all blocks share.
template <class Functor>
__device__ void merge_in_block(const Maxima& found, Maxima& shared) {
  __shared__ double by_warp[Functor::maxima][vector_threads / warp_size];
#pragma unroll
  for (int k = 0; k < Functor::maxima; ++k) {
    const double merged = is_count<Functor>(k)
                              ? __reduce_add_sync(whole_warp, static_cast<int>(found.value[k]))
                              : largest_in_warp(found.value[k]);
    if (threadIdx.x % warp_size == 0) by_warp[k][threadIdx.x / warp_size] = merged;
  }
  __syncthreads();
  if (thread_index() >= Functor::maxima) return;
  const bool counts = is_count<Functor>(thread_index());
  double merged = 0;
  for (const double value : by_warp[threadIdx.x]) merged = counts ? merged + value : fmax(merged, value);
  merge_shared(shared.value[threadIdx.x], merged, counts);
}

// Columns vary fastest among the blocks, so that they share rows of A through the cache.
template <class Functor>
__global__ void __launch_bounds__(vector_threads) vector_kernel(Functor functor, Count rows, Maxima* maxima) {
  take_turn();
  const auto column = static_cast<Index>(blockIdx.x);
  Maxima found{};
  for (Count i = Count{blockIdx.y} * vector_threads + threadIdx.x; i < rows;
       i += Count{gridDim.y} * vector_threads)
    functor(static_cast<RowOf<Functor>>(i), column, found);
  if constexpr (Functor::maxima > 0) merge_in_block<Functor>(found, maxima[column]);
}

template <class Functor>
void launch_functor(Queue queue, Count rows, Index columns, const Functor& functor, Maxima* maxima) {
  if (Functor::maxima > 0) clear_words(queue, maxima, columns * Count{sizeof(Maxima)});
  const Count count =
      std::min(divide_up<Count>(rows, vector_threads), Functor::maxima > 0 ? reducing_blocks : most_blocks);
  launch(queue, {blocks(columns, count), vector_threads, 0, Start::early}, vector_kernel<Functor>, functor,
         rows, maxima);
}

}  // namespace arborlu::detail::cuda
