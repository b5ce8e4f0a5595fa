#include "CplusplusFactor/cuda/clear.h"

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;

__global__ void clear_kernel(int* words, Count count) {
  take_turn();
  if (const Count i = Count{blockIdx.x} * threads + threadIdx.x; i < count) words[i] = 0;
}

}  // namespace

void clear_words(Queue queue, void* to, Count bytes) {
  const Count count = bytes / Count{sizeof(int)};
  launch(queue, {blocks(divide_up<Count>(count, threads)), threads, 0, Start::early}, clear_kernel,
         static_cast<int*>(to), count);
}

}  // namespace arborlu::detail::cuda
