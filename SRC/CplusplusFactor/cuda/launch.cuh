// Launching kernels, and what they all use.
#pragma once

#include <cuda_runtime.h>

#include <array>

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

template <class... Parameters>
void launch(Queue queue, const Shape& shape, void (*kernel)(Parameters...),
            const std::type_identity_t<Parameters>&... arguments) {
  const std::array bytes{std::as_bytes(std::span(&arguments, 1))...};
  launch_kernel(queue, shape, reinterpret_cast<const void*>(kernel), bytes);
}

inline dim3 blocks(Count x, Count y = 1) { return {static_cast<unsigned>(x), static_cast<unsigned>(y), 1}; }

// Once every block has called this or ended, a next kernel that may start early does so.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Returns when the kernels that this one directly follows have ended, and their results can be read.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel prepare while this one works, but no kernel after that, whose waiting blocks would
// take the places of useful ones.
__device__ inline void take_turn() {
  await_earlier_kernels();
  admit_next_kernel();
}

// Returns the counter's value once that is at least `count`. What was written before it was raised can then
// be read.
__device__ inline int await_count(const int* counter, int count) {
  int seen = 0;  // NOLINTNEXTLINE(bugprone-infinite-loop): the load changes it.
  do asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  while (seen < count);
  return seen;
}

// One thread calls this, after a sync with those that wrote the results.
__device__ inline void raise_count(int* counter, int step) {
  asm volatile("red.release.gpu.global.add.s32 [%0], %1;" ::"l"(counter), "r"(step) : "memory");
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

// Returns the number in a way that the optimizer cannot see through.
__device__ inline int opaque(int number) {
  asm volatile("" : "+r"(number));
  return number;
}

// The same for a number below `bound`. Values derived from it are then computed again where they are needed,
// and do not occupy registers across a loop.
__device__ inline int anew(int number, int bound) {
  number = opaque(number);
  __builtin_assume(number >= 0 && number < bound);
  return number;
}

// The thread's index, for code that should derive its addresses anew.
__device__ inline int fresh_thread() { return anew(thread_index(), 1024); }

template <class T>
__device__ T shuffle(T value, int lane) {
  if constexpr (is_complex<T>)
    return {shuffle(value.re, lane), shuffle(value.im, lane)};
  else
    return __shfl_sync(whole_warp, value, lane);
}

// The operation that this block works on, and its tile of it.
template <class Op>
struct OpTile {
  Op op;
  Index tile;
};

template <class Op>
__device__ OpTile<Op> task_of(const TileList<Op>& list, const Op& only) {
  if (list.ops == nullptr) return {only, static_cast<Index>(blockIdx.x)};
  const Tile tile = list.tiles[blockIdx.x];
  return {list.ops[tile.op], tile.number};
}

}  // namespace arborlu::detail::cuda
