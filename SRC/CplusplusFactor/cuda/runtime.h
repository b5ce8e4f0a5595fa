// Checked calls into the CUDA libraries, and owners of their handles.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>
#include <optional>

#include "base/index.h"

namespace arborlu::detail::cuda {

// Each throws a device failure, or a lack of memory, that says what was being done.
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);
void check(cusolverStatus_t status, const char* doing);

// Whether a GPU has its primary context. None if there is no such GPU, or the driver has not been started.
std::optional<bool> has_context(int ordinal);

// Device::copy_rows on a stream.
void copy_on(cudaStream_t stream, void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
             Count rows);

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, Destroyer<cudaGraphDestroy>>;
using BlasHandle = std::unique_ptr<cublasContext, Destroyer<cublasDestroy>>;
using SolverHandle = std::unique_ptr<cusolverDnContext, Destroyer<cusolverDnDestroy>>;

}  // namespace arborlu::detail::cuda
