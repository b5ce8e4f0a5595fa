#include "CplusplusFactor/cuda/inspection.h"

#include "device/no_cuda/absent.h"

namespace arborlu::detail::cuda {

template <class T>
void inspect(Device& /*device*/, const Inspection<T>& /*inspection*/) {
  refuse();
}

ARBORLU_INSTANTIATE(inspect);

}  // namespace arborlu::detail::cuda
