// Host memory that passes for a GPU's, for tests that link the device layer.
#pragma once

#include <cstring>
#include <map>

#include "device/device.h"
#include "device/message_device.h"

namespace arborlu::test {

// It takes the liberties that a GPU may take. New memory is full of NaN, a download to pinned memory arrives
// only when it is waited for, and concurrent work can be run last to first.
class MockGpu final : public detail::Device, public detail::MessageDevice {
 public:
  using Count = detail::Count;
  using Index = detail::Index;

  bool is_gpu() const override { return true; }
  void copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
                 Count rows) override {
    for (Count row = 0; row < rows && bytes > 0; ++row) {
      char* target = static_cast<char*>(to) + row * to_pitch;
      const char* source = static_cast<const char*>(from) + row * from_pitch;
      if (is_pinned(target))
        downloads_.push_back({target, {source, source + bytes}});
      else
        std::memcpy(target, source, bytes);
      staged += is_pinned(target) || is_pinned(source);
    }
  }
  void zero(void* to, Count bytes) override { std::fill_n(static_cast<char*>(to), bytes, 0); }
  void synchronize() override {
    for (const auto& [to, bytes] : std::exchange(downloads_, {})) std::memcpy(to, bytes.data(), bytes.size());
  }
  void concurrently(Index count, const std::function<void(Index)>& work) override {
    for (Index k = 0; k < count; ++k) work(reversed ? count - 1 - k : k);
  }
  void pin(void* host, Count bytes) noexcept override { pinned[host] = static_cast<char*>(host) + bytes; }
  void unpin(void* host) noexcept override { pinned.erase(host); }
  Count mark() override { return ++marks_; }
  bool has_passed(Count mark) override {
    constexpr int delay = 5;
    if (++queries_ % delay == 0) {
      synchronize();
      passed_ = marks_;
    }
    return mark <= passed_;
  }
  bool has_exportable_memory() const override { return exportable; }

  bool exportable = true;
  bool reversed = false;
  std::map<const void*, const void*> pinned;  // The end of each pinned range, by its start.
  int staged = 0;                             // The copies to or from pinned memory.

 private:
  bool is_pinned(const void* address) const {
    const auto next = pinned.upper_bound(address);
    return next != pinned.begin() && address < std::prev(next)->second;
  }
  void* try_allocate(Count bytes) override { return std::memset(detail::allocate_host(bytes), 0xff, bytes); }
  void deallocate(void* block) noexcept override { detail::free_host(block); }
  Count hardware_available() const override { return Count{1} << 40; }

  std::vector<std::pair<void*, std::vector<char>>> downloads_;
  Count marks_ = 0, passed_ = 0, queries_ = 0;
};

}  // namespace arborlu::test
