#include "system/gpu_survey.h"

#include "base/scalar.h"
#include "device/device_scope.h"
#include "device/gpu.h"
#include "device/stream_ordered.h"
#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

constexpr Count fewest_entries = 100000;  // The host reads fewer in the time of the launches and copies.

bool is_readable(const void* array, Count alignment, const char* name) {
  if (array == nullptr) return false;
  check_array(array, ARBORLU_DEVICE_MEMORY, name);
  return reinterpret_cast<std::uintptr_t>(array) % alignment == 0 && !cuda::is_on_another_gpu(array);
}

}  // namespace

template <class T>
std::optional<SurveyedMatrix> survey_on_gpu(const arborlu_matrix& a, const Options& options) {
  check_field(a.memory, ARBORLU_DEVICE_MEMORY, "memory");
  if (a.memory != ARBORLU_DEVICE_MEMORY || options.analysis.device == ARBORLU_DEVICE_CPU) return std::nullopt;
  check_enumerations(a);
  if (a.format != ARBORLU_CSR || a.n == 0 ||
      a.entries < (options.analysis.tile_size > 0 ? 1 : fewest_entries) ||
      !is_readable(a.rows, bytes_of_index(a), "the rows") ||
      !is_readable(a.columns, bytes_of_index(a), "the columns") ||
      !is_readable(a.values, alignof(T), "the values"))
    return std::nullopt;
  std::unique_ptr<Device> gpu;
  try {
    gpu = cuda::make_device();
  } catch (const Error&) {
    return std::nullopt;  // The choice of the solver's device decides what follows from that.
  }
  if (options.allocator) StreamOrdered::of(*gpu)->use_allocator(*options.allocator);
  const DeviceScope scope(*gpu, options.resources.stream);
  const NamedRange range(*gpu, "survey");
  return cuda::survey_matrix<T>(*gpu, a, options.analysis.matching == ARBORLU_ALWAYS);
}

ARBORLU_INSTANTIATE(survey_on_gpu);

}  // namespace arborlu::detail
