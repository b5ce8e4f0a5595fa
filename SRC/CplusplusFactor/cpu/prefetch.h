// Fetches memory that the processor cannot foresee.
#pragma once

#include "base/index.h"

namespace arborlu::detail::cpu {

template <class Item>
void prefetch(const Item* items, Count count) {
  for (Count k = 0; k < count; k += 64 / sizeof(Item)) __builtin_prefetch(items + k);
  asm volatile("");  // GCC drops the calls of a function that only prefetches.
}

}  // namespace arborlu::detail::cpu
