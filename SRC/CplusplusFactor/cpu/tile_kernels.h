// The kernels of compressed factors on a CPU.
#pragma once

#include <memory>

#include "CplusplusFactor/lowrank/tiles.h"

namespace arborlu::detail::cpu {

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels();

}  // namespace arborlu::detail::cpu
