// Host arrays for large data.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "base/index.h"

namespace arborlu::detail {

// Cache-line aligned memory from operator new. Large blocks ask for huge pages, which are far quicker to
// touch.
void* allocate_host(std::size_t bytes);
void free_host(void* block) noexcept;

template <class T>
struct UninitialisedAllocator {
  using value_type = T;

  UninitialisedAllocator() = default;
  template <class U>
  explicit UninitialisedAllocator(const UninitialisedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_host(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) noexcept { free_host(block); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const UninitialisedAllocator& /*other*/) const { return true; }
};

// A vector whose Array(n) and resize(n) leave plain values unset, so that the threads which fill it touch it
// first.
template <class T>
using Array = std::vector<T, UninitialisedAllocator<T>>;

// The length of a container whose length is known to fit an Index.
template <class Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

// The length of a container that has an item for each entry of A, or for some of them.
template <class Container>
EntryIndex entry_count(const Container& container) {
  return static_cast<EntryIndex>(container.size());
}

template <class Container>
Count bytes_of(const Container& container) {
  return static_cast<Count>(container.size() * sizeof(typename Container::value_type));
}

}  // namespace arborlu::detail
