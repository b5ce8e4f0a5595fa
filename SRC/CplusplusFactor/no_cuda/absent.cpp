// The GPU back end of a build without CUDA.
#include "device/no_cuda/absent.h"
#include "CplusplusFactor/cuda/cuda_backend.h"
#include "CplusplusFactor/cuda/entries.h"
#include "CplusplusFactor/cuda/qr.h"

namespace arborlu::detail::cuda {

void load_libraries() {}

void list_entry_rows(Device& /*device*/, const Count* /*start*/, Index /*n*/, EntryIndex /*entries*/,
                     Index* /*rows*/) {
  refuse();
}

FindSlots slot_finder(Device& /*device*/) { return nullptr; }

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
