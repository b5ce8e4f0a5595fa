// The memory that MPI is given for a GPU's messages.
#pragma once

#include "device/device.h"

namespace arborlu::detail {

// It is on the GPU or pinned on the host. Even a CUDA-aware MPI is not given the arena itself, because it
// keeps each block that it has sent from open in the other process, where that outlives its release.
class StagingArea {
 public:
  explicit StagingArea(Device& device) : device_(device) {}
  ~StagingArea() { release(); }
  StagingArea(const StagingArea&) = delete;
  StagingArea& operator=(const StagingArea&) = delete;

  std::byte* data() { return host_.empty() ? gpu_.data() : host_.data(); }
  Count size() const { return gpu_.size() + bytes_of(host_); }

  // Loses the contents if it takes new memory. A GPU that has no room leaves the messages to the host.
  void reserve(Count bytes, bool on_gpu) {
    if (size() >= bytes) return;
    release();
    if (on_gpu && device_.available() >= bytes) {
      gpu_.reserve(device_, bytes);
      return;
    }
    host_.resize(bytes);
    device_.pin(host_.data(), bytes);
  }

 private:
  void release() noexcept {
    if (!host_.empty()) device_.unpin(host_.data());
    host_ = Array<std::byte>();
    gpu_ = {};
  }

  Device& device_;
  Buffer<std::byte> gpu_;
  Array<std::byte> host_;
};

}  // namespace arborlu::detail
