// The hash by which twins are found, on the host or on a GPU.
#pragma once

#include "base/index.h"

namespace arborlu::detail {

// Twins have the same sum of this over themselves and their neighbours.
ARBORLU_HD inline std::uint32_t twin_hash(std::uint32_t vertex) {
  const std::uint32_t spread = vertex * 0x9e3779b9;
  return spread * (spread >> 15 | 1);
}

}  // namespace arborlu::detail
