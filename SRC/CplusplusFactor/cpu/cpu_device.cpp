#include <cstring>
#include <optional>

#include "CplusplusFactor/cpu/blas.h"
#include "CplusplusFactor/cpu/cpu_backend.h"
#include "base/host_memory.h"
#include "base/parallel.h"

namespace arborlu::detail::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  bool is_gpu() const override { return false; }
  void enter(void* /*stream*/) override { serial_blas_.emplace(); }
  void leave() noexcept override { serial_blas_.reset(); }

  void copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
                 Count rows) override {
    for (Count row = 0; row < rows; ++row)
      parallel_ranges(bytes, piece, [&](Count begin, Count end) {
        std::memcpy(static_cast<char*>(to) + row * to_pitch + begin,
                    static_cast<const char*>(from) + row * from_pitch + begin, end - begin);
      });
  }

  void zero(void* to, Count bytes) override {
    parallel_ranges(bytes, piece, [&](Count begin, Count end) {
      std::memset(static_cast<char*>(to) + begin, 0, end - begin);
    });
  }

 private:
  static constexpr Count piece = 1 << 21;  // One huge page, so that no two threads wait for the same fault.

  void* try_allocate(Count bytes) override {
    try {
      return allocate_host(bytes);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }
  void deallocate(void* block) noexcept override { free_host(block); }
  Count hardware_room() const override { return host_memory() - held(); }

  std::optional<SerialBlas> serial_blas_;
};

}  // namespace

std::unique_ptr<Device> make_device() { return std::make_unique<CpuDevice>(); }

}  // namespace arborlu::detail::cpu
