// Launching kernels, and what they all use.
#pragma once

#include <cuda_runtime.h>

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

struct Shape {
  dim3 blocks;
  int threads;
  std::size_t shared_bytes = 0;
  bool early = false;  // The kernel calls await_earlier_kernels, and so may start before they end.
};

template <class... Parameters, class... Arguments>
void launch(Queue queue, const Shape& shape, void (*kernel)(Parameters...), const Arguments&... arguments) {
  if (shape.blocks.x == 0 || shape.blocks.y == 0) return;
  constexpr std::size_t default_shared_limit = 47 << 10;  // A kernel may have a little of its own too.
  if (shape.shared_bytes > default_shared_limit)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shape.shared_bytes)),
          "to reserve shared memory");
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{shape.blocks,
                                  dim3(shape.threads),
                                  shape.shared_bytes,
                                  queue.stream,
                                  &early,
                                  shape.early && queue.overlaps ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "to launch a kernel");
}

inline dim3 blocks(Count x, Count y = 1) { return {static_cast<unsigned>(x), static_cast<unsigned>(y), 1}; }

// Lets the next kernel of the stream start, up to its await_earlier_kernels.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char dynamic_bytes[];
  return reinterpret_cast<T*>(dynamic_bytes);
}

// Tells the compiler that a pointer which it read from memory is into global memory.
template <class T>
__device__ T* global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// pointer + count * step, as one widening multiply-add. A step is below 2^27 scalars, like any front's size.
template <class T>
__device__ T* offset(T* pointer, int count, int step) {
  T* moved = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;"
      : "=l"(moved)
      : "r"(count), "r"(step * static_cast<int>(sizeof(T))), "l"(pointer));
  return global(moved);
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }

// The same number, below `bound`. But the compiler cannot tell, and so does not fill the registers with what
// it derives from it and would keep across a loop.
__device__ inline int anew(int number, int bound) {
  asm volatile("" : "+r"(number));
  __builtin_assume(number >= 0 && number < bound);
  return number;
}

template <class T>
__device__ T shuffle(T value, int lane) {
  if constexpr (is_complex<T>)
    return {shuffle(value.re, lane), shuffle(value.im, lane)};
  else
    return __shfl_sync(whole_warp, value, lane);
}

// The operation and the tile of this block.
template <class Op>
struct Task {
  Op op;
  Index tile;
};

template <class Op>
__device__ Task<Op> task_of(const TileList<Op>& list, const Op& only) {
  if (list.ops == nullptr) return {only, static_cast<Index>(blockIdx.x)};
  const Tile tile = list.tiles[blockIdx.x];
  return {list.ops[tile.op], tile.number};
}

}  // namespace arborlu::detail::cuda
