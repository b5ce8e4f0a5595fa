// cuBLAS and cuSOLVER, for the operations of large fronts.
#pragma once

#include "CplusplusFactor/cuda/kernels.h"
#include "CplusplusFactor/cuda/vendor.h"

namespace arborlu::detail::cuda {

// Each lane has its own workspace and its own cuSOLVER handle, or results would not repeat.
template <class T>
class Libraries {
 public:
  Libraries(CudaDevice& device, Index widest_block, bool tf32);

  void factor(const Pivoting<T>& pivoting, const LuOp<T>& op);
  void multiply(const GemmOp<T>& op);  // Ignores the gather.

 private:
  cusolverDnHandle_t solver();

  CudaDevice& device_;
  BlasHandle blas_;
  std::array<SolverHandle, CudaDevice::wide> solvers_;
  Buffer<std::byte> blas_space_;
  Count solver_scalars_ = 0;  // For each lane.
  Buffer<T> solver_space_;
  Buffer<int> infos_;
};

}  // namespace arborlu::detail::cuda
