// How a front waits for its children, which earlier kernels or other tasks of its own kernel factor.
#pragma once

#include "CplusplusFactor/cuda/launch.cuh"
#include "plan/tasks.h"

namespace arborlu::detail::cuda {

// A follower has one more block, which ends only after the jobs before it. So the last job of a band ends
// last.
inline Shape shape_of_job(JobStart start, Count count, int threads, std::size_t shared_bytes) {
  return {blocks(start == JobStart::follows ? count + 1 : count), threads, shared_bytes,
          start == JobStart::alone ? Start::early_if_recorded : Start::early};
}

// Returns whether this block has a share of the job.
__device__ inline bool begin_job(JobStart start) {
  if (start != JobStart::follows) return true;
  admit_next_kernel();
  if (blockIdx.x + 1 < gridDim.x) return true;
  await_earlier_kernels();
  return false;
}

// What was written before the counter got this value can then be read.
__device__ inline int read_count(const int* counter) { return await_count(counter, 0); }

// After this and a sync, the earlier bands' updates can be read. Those bands ended before a follower began,
// so it only has to drop what its L1 cache may hold of them, which one thread's acquiring load does.
template <class T>
__device__ void await_earlier_bands(const FrontView<T>& view, bool acquires) {
  if (view.start != JobStart::follows)
    take_turn();
  else if (acquires)
    read_count(view.pivoting.flags);
}

// Clears the signal's count if it has arrived.
__device__ inline void poll(const int* counters, Signal& signal) {
  if (signal.count > 0 && read_count(counters + signal.counter) >= signal.count) signal.count = 0;
}

// Each lane of a warp has a signal. Returns the first lane whose own is still to come, once that is beyond
// `known`, or the warp's size if none is.
__device__ inline int await_signals(const int* counters, Signal& signal, int known) {
  for (;; poll(counters, signal)) {
    const unsigned late = __ballot_sync(whole_warp, signal.count > 0);
    const int first = late == 0 ? warp_size : __ffs(static_cast<int>(late)) - 1;
    if (first > known) return first;
  }
}

}  // namespace arborlu::detail::cuda
