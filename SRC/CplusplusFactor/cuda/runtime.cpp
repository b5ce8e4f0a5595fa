#include "CplusplusFactor/cuda/runtime.h"

#include <cuda.h>
#include <dlfcn.h>

#include "CplusplusFactor/cuda/cuda_backend.h"
#include "base/error.h"

namespace arborlu::detail::cuda {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  fail(status == cudaErrorMemoryAllocation ? ARBORLU_OUT_OF_MEMORY : ARBORLU_DEVICE_FAILURE,
       "CUDA failed {}: {}", doing, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ARBORLU_OUT_OF_MEMORY : ARBORLU_DEVICE_FAILURE,
       "cuBLAS failed {}: {}", doing, cublasGetStatusString(status));
}

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? ARBORLU_OUT_OF_MEMORY : ARBORLU_DEVICE_FAILURE,
       "cuSOLVER failed {}: status {}", doing, static_cast<int>(status));
}

// Asks the driver, if it is loaded, since any call of the runtime would start it.
std::optional<bool> has_context(int ordinal) {
  const std::unique_ptr<void, Destroyer<dlclose>> driver(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  const auto state = reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(
      driver ? dlsym(driver.get(), "cuDevicePrimaryCtxGetState") : nullptr);
  unsigned flags = 0;
  int active = 0;
  if (state == nullptr || state(ordinal, &flags, &active) != CUDA_SUCCESS) return std::nullopt;
  return active != 0;
}

bool is_started() {
  int ordinal = 0;
  while (has_context(ordinal) == false) ++ordinal;
  return has_context(ordinal).has_value();
}

void check_device_pointer(const void* pointer, const char* name) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "to look up a device pointer");
  if (attributes.type == cudaMemoryTypeUnregistered)
    fail(ARBORLU_INVALID_INPUT, "the pointer to {} is said to be in device memory, but is not", name);
}

bool is_on_another_gpu(const void* pointer) {
  cudaPointerAttributes attributes{};
  int current = 0;
  check(cudaGetDevice(&current), "to find the current GPU");
  if (pointer != nullptr)
    check(cudaPointerGetAttributes(&attributes, pointer), "to look up a device pointer");
  return attributes.type == cudaMemoryTypeDevice && attributes.device != current;
}

void transfer(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
              void* stream) {
  copy_on(static_cast<cudaStream_t>(stream), to, to_pitch, from, from_pitch, bytes, rows);
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "to finish a copy");
}

void copy_on(cudaStream_t stream, void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
             Count rows) {
  if (bytes == 0 || rows == 0) return;
  constexpr Count pitch_limit = std::numeric_limits<int>::max();  // Of cudaMemcpy2D.
  if (to_pitch == bytes && from_pitch == bytes) bytes *= std::exchange(rows, 1);
  if (rows > 1 && std::max(to_pitch, from_pitch) <= pitch_limit)
    return check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, cudaMemcpyDefault, stream),
                 "to copy");
  for (Count row = 0; row < rows; ++row)
    check(
        cudaMemcpyAsync(static_cast<char*>(to) + row * to_pitch,
                        static_cast<const char*>(from) + row * from_pitch, bytes, cudaMemcpyDefault, stream),
        "to copy");
}

}  // namespace arborlu::detail::cuda
