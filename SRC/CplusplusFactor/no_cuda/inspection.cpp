#include "CplusplusFactor/cuda/inspection.h"

#include "base/error.h"

namespace arborlu::detail::cuda {

template <class T>
void inspect(Device& /*device*/, const Inspection<T>& /*inspection*/) {
  fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: ArborLU was built without CUDA");
}

ARBORLU_INSTANTIATE(inspect);

}  // namespace arborlu::detail::cuda
