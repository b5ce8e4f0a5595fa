// How a strip's solution reaches the blocks that wait for it, within one launch.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

// Past the first-level cache, which other blocks' writes do not reach.
template <class T>
__device__ T load_fresh(const T* from) {
  if constexpr (is_complex<T>)
    return {__ldcg(&from->re), __ldcg(&from->im)};
  else
    return __ldcg(from);
}

// A letter is a value with its bits inverted, in a place that was cleared before the sweep. So it is its own
// flag, and needs no fence. The one NaN that would invert to 0 is sent as another.
template <class R>
using Letter = std::conditional_t<sizeof(R) == 8, unsigned long long, unsigned>;

template <class T>
__device__ void post(T* box, T value) {
  if constexpr (is_complex<T>) {
    post(&box->re, value.re);
    post(&box->im, value.im);
  } else {
    Letter<T> bits = 0;
    memcpy(&bits, &value, sizeof(T));
    *reinterpret_cast<volatile Letter<T>*>(box) = max(~bits, Letter<T>{1});
  }
}

template <class T>
__device__ T collect(const T* box) {
  using Word = Letter<Real<T>>;
  constexpr int count = sizeof(T) / sizeof(Word);
  const auto* letters = reinterpret_cast<const volatile Word*>(box);
  Word bits[count];
  do {
#pragma unroll
    for (int k = 0; k < count; ++k) bits[k] = ~letters[k];
  } while (~bits[0] == 0 || ~bits[count - 1] == 0);
  T value;
  memcpy(&value, bits, sizeof(T));
  return value;
}

// Several columns are stored in the work array, and a count says how far. The whole block calls these.
__device__ inline void post_count(int* counter, int count) {
  __syncthreads();
  if (threadIdx.x == 0) asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(counter), "r"(count) : "memory");
}

__device__ inline void await_count(const int* counter, int count, int& seen) {
  while (seen < count) {
    if (thread_index() % warp_size == 0)
      asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    seen = shuffle(seen, 0);
  }
  __syncwarp();
}

}  // namespace arborlu::detail::cuda
