#include "solver/call.h"

#include <cstring>

#include "CplusplusFactor/cuda/cuda_backend.h"
#include "base/error.h"

namespace arborlu::detail {

void check_array(const void* pointer, arborlu_memory memory, const char* name) {
  if (memory != ARBORLU_HOST_MEMORY && memory != ARBORLU_DEVICE_MEMORY)
    fail(ARBORLU_INVALID_INPUT, "the memory of {} is {}, which is no arborlu_memory", name,
         static_cast<int>(memory));
  if (pointer == nullptr) fail(ARBORLU_INVALID_INPUT, "the pointer to {} is null", name);
  if (memory == ARBORLU_DEVICE_MEMORY) cuda::check_device_pointer(pointer, name);
}

HostMatrix::HostMatrix(const arborlu_matrix& a, Count scalar_bytes, void* stream) : matrix_(a) {
  narrow(a.n, "the order n");
  const Count entries = narrow(a.entries, "the number of entries");
  const auto fetch = [&](const void*& pointer, Array<std::byte>& copy, Count bytes, Count alignment,
                         const char* name) {
    if (pointer == nullptr || bytes == 0) return;
    check_array(pointer, a.memory, name);
    if (a.memory == ARBORLU_HOST_MEMORY && reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0) return;
    copy.resize(bytes);
    if (a.memory == ARBORLU_HOST_MEMORY)
      std::memcpy(copy.data(), pointer, bytes);
    else
      cuda::transfer(copy.data(), bytes, pointer, bytes, bytes, 1, stream);
    pointer = copy.data();
  };
  const auto [row_bytes, column_bytes] = index_bytes(a);
  fetch(matrix_.rows, rows_, row_bytes, bytes_of_index(a), "the rows");
  fetch(matrix_.columns, columns_, column_bytes, bytes_of_index(a), "the columns");
  fetch(matrix_.values, values_, entries * scalar_bytes, scalar_bytes, "the values");
  matrix_.memory = ARBORLU_HOST_MEMORY;
}

bool Visit::reaches(const void* pointer, arborlu_memory memory, std::size_t alignment) const {
  return (memory == ARBORLU_DEVICE_MEMORY) == device_.is_gpu() &&
         reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0 &&
         !(device_.is_gpu() && cuda::is_on_another_gpu(pointer));
}

void Visit::copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
                      arborlu_memory memory) const {
  if (memory == ARBORLU_DEVICE_MEMORY && !device_.is_gpu())
    cuda::transfer(to, to_pitch, from, from_pitch, bytes, rows, stream_);
  else
    device_.copy_rows(to, to_pitch, from, from_pitch, bytes, rows);
}

}  // namespace arborlu::detail
