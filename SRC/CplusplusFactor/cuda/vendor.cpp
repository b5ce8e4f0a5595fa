#include "CplusplusFactor/cuda/vendor.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "CplusplusFactor/cuda/cuda_backend.h"
#include "base/error.h"

namespace arborlu::detail::cuda {
namespace {

// At exit the libraries end before a global solver that was made earlier, whose handles must then be left.
std::atomic<bool> ended{false};

}  // namespace

// cuSOLVER brings cuBLAS with it. The library's own RPATH says where the build found them.
void* vendor_symbol(const char* name) {
  static void* const library = [] {
    const std::string file = fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR);
    void* const opened = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (opened == nullptr) fail(ARBORLU_DEVICE_FAILURE, "cuSOLVER cannot be loaded: {}", dlerror());
    std::atexit([] { ended = true; });
    return opened;
  }();
  void* const symbol = dlsym(library, name);
  if (symbol == nullptr) fail(ARBORLU_DEVICE_FAILURE, "the CUDA libraries have no {}", name);
  return symbol;
}

void load_libraries() { vendor_symbol("cusolverDnCreate"); }

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ARBORLU_OUT_OF_MEMORY : ARBORLU_DEVICE_FAILURE,
       "cuBLAS failed {}: {}", doing, ARBORLU_VENDOR(cublasGetStatusString)(status));
}

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? ARBORLU_OUT_OF_MEMORY : ARBORLU_DEVICE_FAILURE,
       "cuSOLVER failed {}: status {}", doing, static_cast<int>(status));
}

void destroy_blas(cublasHandle_t handle) {
  if (!ended) ARBORLU_VENDOR(cublasDestroy)(handle);
}
void destroy_solver(cusolverDnHandle_t handle) {
  if (!ended) ARBORLU_VENDOR(cusolverDnDestroy)(handle);
}

BlasHandle make_blas() {
  cublasHandle_t handle = nullptr;
  check(ARBORLU_VENDOR(cublasCreate)(&handle), "to start");
  return BlasHandle(handle);
}

SolverHandle make_solver() {
  cusolverDnHandle_t handle = nullptr;
  check(ARBORLU_VENDOR(cusolverDnCreate)(&handle), "to start");
  return SolverHandle(handle);
}

}  // namespace arborlu::detail::cuda
