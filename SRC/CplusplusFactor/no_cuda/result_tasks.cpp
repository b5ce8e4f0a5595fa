// The GPU's tasks in a build without CUDA, which makes no such device.
#include "CplusplusFactor/cuda/result_tasks.h"

#include "device/no_cuda/absent.h"

namespace arborlu::detail::cuda {

template <class T>
void run_result_tasks(Device& /*device*/, Index /*count*/, const AnyTask<T>& /*task*/) {
  refuse();
}

ARBORLU_INSTANTIATE(run_result_tasks);

}  // namespace arborlu::detail::cuda
