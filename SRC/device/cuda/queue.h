// What the back end's kernels and library calls need of a GPU: a way to queue work in order.
#pragma once

#include <functional>
#include <span>

#include "device/cuda/runtime.h"

namespace arborlu::detail::cuda {

class CudaDevice;

// Work goes to the device's current stream, or into the recording that the device is making.
struct Queue {
  CudaDevice* device;
};

// When a kernel may start. One that starts early overlaps the kernels before it, where the GPU can do that,
// and calls await_earlier_kernels before it relies on their results.
enum class Start {
  in_turn,
  early,
  early_if_recorded  // It first reads descriptions of its work, which only a recording is sure not to change.
};

struct Shape {
  dim3 blocks;
  int threads;
  std::size_t shared_bytes = 0;
  Start start = Start::in_turn;
};

using Argument = std::span<const std::byte>;

void launch_kernel(Queue queue, const Shape& shape, const void* kernel, std::span<const Argument> arguments);

// Queues anything other than our own kernels. A recording keeps the function and calls it in each replay, so
// it must capture by value.
void enqueue(Queue queue, std::function<void(cudaStream_t)> call);

}  // namespace arborlu::detail::cuda
