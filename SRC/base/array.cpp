#include "base/array.h"

#include <sys/mman.h>

#include <cstdint>

namespace arborlu::detail {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

void* allocate_host(std::size_t bytes) {
  auto* block = static_cast<char*>(::operator new(bytes, cache_line));
  if (bytes >= 2 * huge_page) {
    const std::size_t lead = page - reinterpret_cast<std::uintptr_t>(block) % page;
    madvise(block + lead, (bytes - lead) / page * page,
            MADV_HUGEPAGE);  // Advice: a refusal costs only speed.
  }
  return block;
}

void free_host(void* block) noexcept { ::operator delete(block, cache_line); }

}  // namespace arborlu::detail
