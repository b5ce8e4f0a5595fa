// The GPU's kernels of compressed factors in a build without CUDA, which makes no such device.
#include "CplusplusFactor/cuda/tile_kernels.h"

#include "device/no_cuda/absent.h"

namespace arborlu::detail::cuda {

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels(Device& /*device*/) {
  refuse();
}

template std::unique_ptr<lowrank::Kernels<float>> make_tile_kernels(Device&);
template std::unique_ptr<lowrank::Kernels<Complex<float>>> make_tile_kernels(Device&);

}  // namespace arborlu::detail::cuda
