// Host arrays that are filled from their start, as by a copy from a GPU.
#pragma once

#include "base/array.h"
#include "base/parallel.h"

namespace arborlu::detail {

// All threads would wait for one fresh page after another, so they first take the pages side by side. That
// overwrites some items.
template <class Item>
void touch(Item* items, Count count) {
  constexpr Count page = 4096 / sizeof(Item), pages_at_once = 512;
  parallel_for(divide_up(count, page), pages_at_once, [&](Count k) { items[k * page] = Item{}; });
}

template <class Item>
Array<Item> touched(Count count) {
  Array<Item> items(count);
  touch(items.data(), count);
  return items;
}

}  // namespace arborlu::detail
