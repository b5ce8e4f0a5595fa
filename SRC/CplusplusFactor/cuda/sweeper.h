// The solves on a GPU. Several columns take the tasks of sweep_tasks.h, and one column those of column.h.
#pragma once

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {

template <class T>
std::unique_ptr<Sweeper<T>> make_sweeper(CudaDevice& device, const Plan& plan);

}  // namespace arborlu::detail::cuda
