#include "device/cuda/memory.h"

#include "base/error.h"

namespace arborlu::detail::cuda {

void* Memory::take(Count bytes) {
  if (allocator_) return allocator_->allocate(allocator_->context, bytes, callers_stream_);
  void* block = nullptr;
  constexpr Count word = 16;  // Kernels may read the whole of a word that holds the last entry.
  const cudaError_t status = cudaMalloc(&block, round_up(bytes, word));
  if (is_out_of_memory(status)) return nullptr;
  check(status, "to allocate memory");
  return block;
}

// The caller's allocator gives a block that is ready only once the caller's stream has come this far.
void* Memory::allocate(Count bytes) {
  constexpr std::uintptr_t alignment = 256;
  void* const block = take(bytes);
  if (block == nullptr) return nullptr;
  try {
    if (allocator_) {
      if (reinterpret_cast<std::uintptr_t>(block) % alignment != 0)
        fail(ARBORLU_INVALID_INPUT, "the allocator gave memory that is not aligned to {} bytes", alignment);
      const Event ready = make_event();
      check(cudaEventRecord(ready.get(), callers_stream(callers_stream_)), "to follow the allocator");
      check(cudaEventSynchronize(ready.get()), "to follow the allocator");
    }
    blocks_.emplace(block, Block{bytes});
  } catch (...) {
    give_back(block, bytes, cudaStreamPerThread);
    throw;
  }
  return block;
}

// cudaFree waits for every stream of the GPU. cudaFreeAsync takes cudaMalloc's blocks too, and gives them
// back when its stream is next synchronized. Some virtual GPUs lack it.
void Memory::give_back(void* block, Count bytes, cudaStream_t stream) noexcept {
  if (!allocator_ && cudaFreeAsync(block, stream) != cudaSuccess) {
    cudaGetLastError();
    cudaFree(block);
  }
  cudaStreamSynchronize(stream);
  if (allocator_) allocator_->deallocate(allocator_->context, block, bytes, callers_stream_);
}

Count Memory::free(void* block, cudaStream_t stream) noexcept {
  const auto found = blocks_.find(block);
  auto& [bytes, use] = found->second;
  is_held_ = is_held_ && use == Use::plain;
  if (use == Use::captured) {
    use = Use::retired;
    return bytes;
  }
  give_back(block, bytes, stream);
  blocks_.erase(found);
  return 0;
}

// What an allocator has in its pool is not free for CUDA, so only the allocator can say that there is no
// more.
Count Memory::available(Count held) const {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "to measure free memory");
  return allocator_ ? static_cast<Count>(total) - held : static_cast<Count>(free);
}

void Memory::hold() {
  for (auto& [address, block] : blocks_) block.use = std::max(block.use, Use::held);
  is_held_ = true;
}

void Memory::mark_captured() {
  for (auto& [address, block] : blocks_)
    if (block.use == Use::held) block.use = Use::captured;
}

Count Memory::end_hold(cudaStream_t stream) noexcept {
  Count freed = 0;
  is_held_ = false;
  for (auto next = blocks_.begin(); next != blocks_.end();) {
    auto& [address, block] = *next;
    if (std::exchange(block.use, Use::plain) != Use::retired) {
      ++next;
      continue;
    }
    give_back(address, block.bytes, stream);
    freed += block.bytes;
    next = blocks_.erase(next);
  }
  return freed;
}

}  // namespace arborlu::detail::cuda
