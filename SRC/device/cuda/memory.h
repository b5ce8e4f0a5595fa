// One solver's blocks of a GPU's memory, from CUDA or from the caller's allocator. That GPU must be current.
#pragma once

#include <unordered_map>

#include "arborlu_enqueue.h"
#include "device/cuda/runtime.h"

namespace arborlu::detail::cuda {

class Memory {
 public:
  void use(const arborlu_allocator& allocator) { allocator_ = allocator; }
  bool has_allocator() const { return allocator_.has_value(); }
  void set_callers_stream(void* stream) { callers_stream_ = stream; }

  // Null if there is none. Any stream may use the block at once.
  void* allocate(Count bytes);

  // The block's work is on `stream`, or is complete. Returns the bytes of a captured block, which is not
  // freed yet.
  Count free(void* block, cudaStream_t stream) noexcept;

  Count available(Count held) const;

  // See StreamOrdered::hold. end_hold returns the bytes that it has freed.
  void hold();
  void mark_captured();
  Count end_hold(cudaStream_t stream) noexcept;
  bool is_held() const { return is_held_; }

 private:
  enum class Use { plain, held, captured, retired };
  struct Block {
    Count bytes;
    Use use = Use::plain;
  };

  void* take(Count bytes);
  void give_back(void* block, Count bytes, cudaStream_t stream) noexcept;

  std::optional<arborlu_allocator> allocator_;
  void* callers_stream_ = nullptr;
  std::unordered_map<void*, Block> blocks_;
  bool is_held_ = false;
};

}  // namespace arborlu::detail::cuda
