// The kernels of compressed factors on a GPU. This header needs no CUDA.
#pragma once

#include "CplusplusFactor/lowrank/tiles.h"
#include "device/device.h"

namespace arborlu::detail::cuda {

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels(Device& device);

}  // namespace arborlu::detail::cuda
