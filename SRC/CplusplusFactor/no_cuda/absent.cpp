// The GPU back end of a build without CUDA.
#include "CplusplusFactor/cuda/cuda_backend.h"
#include "CplusplusFactor/cuda/qr.h"
#include "base/error.h"

namespace arborlu::detail::cuda {
namespace {

[[noreturn]] void refuse() { fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: ArborLU was built without CUDA"); }

}  // namespace

bool is_started() { return false; }
void load_libraries() {}
bool is_on_another_gpu(const void* /*pointer*/) { return false; }
std::unique_ptr<Device> make_device(Index /*place*/) { refuse(); }
void check_device_pointer(const void* /*pointer*/, const char* /*name*/) { refuse(); }
void transfer(void* /*to*/, Count /*to_pitch*/, const void* /*from*/, Count /*from_pitch*/, Count /*bytes*/,
              Count /*rows*/, void* /*stream*/) {
  refuse();
}

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& /*device*/, Index /*tile*/) {
  refuse();
}

template <class T>
void orthonormalise(Device& /*device*/, T* /*a*/, Index /*rows*/, Index /*columns*/) {
  refuse();
}

template <class T>
void allow_tf32(Backend<T>& /*backend*/) {
  refuse();
}

#define INSTANTIATE(T)                                     \
  template void allow_tf32(Backend<T>&);                   \
  template void orthonormalise(Device&, T*, Index, Index); \
  template std::unique_ptr<Backend<T>> make_backend<T>(Device&, Index);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
