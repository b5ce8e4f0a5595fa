// The GPU's kernels of compressed factors in a build without CUDA, which makes no such device.
#include "CplusplusFactor/cuda/tile_kernels.h"

#include "base/error.h"

namespace arborlu::detail::cuda {

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels(Device& /*device*/) {
  fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: ArborLU was built without CUDA");
}

template std::unique_ptr<lowrank::Kernels<float>> make_tile_kernels(Device&);
template std::unique_ptr<lowrank::Kernels<Complex<float>>> make_tile_kernels(Device&);

}  // namespace arborlu::detail::cuda
