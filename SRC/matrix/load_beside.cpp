// Loads and checks new values while they are being factored.
#include "CplusplusFactor/cuda/inspection.h"
#include "matrix/device_matrix.h"

namespace arborlu::detail {

template <class T>
std::pair<typename DeviceMatrix<T>::Loaded, int> DeviceMatrix<T>::load_beside(
    const T* given, bool symmetric, const std::function<int*()>& factor) {
  using Gather = GatherEntries<T>;
  const EntryIndex entries = entry_count(entry_rows_);
  is_inspected_ = false;
  const Maxima* const gathered = segments_.queue(
      0, entries, {nullptr, 1}, Gather{given, sources_, entries, hermitian_, true, values_.data()});
  int* const flags = factor();
  if (flags == nullptr) {
    const Maxima found = segments_.fetch(1, {nullptr, 1})[0];
    return {found.value[Gather::fault] > 0 ? load(nullptr) : Loaded{found.value[Gather::changed] > 0, true},
            none};
  }
  cuda::inspect<T>(device(), {gathered,
                              {{values_.data(), 0}, transversal_.data(), order()},
                              asymmetry_finder({0, symmetric && may_be_asymmetric() ? entries : 0}),
                              flags});
  int found = 0;
  device().download(&found, flags, 1);
  if ((found & cuda::faulty_values) != 0) return {load(nullptr), none};
  is_inspected_ = true;
  return {{(found & cuda::changed_values) != 0, true}, found & ~cuda::changed_values};
}

#define INSTANTIATE(T)                                                           \
  template std::pair<DeviceMatrix<T>::Loaded, int> DeviceMatrix<T>::load_beside( \
      const T*, bool, const std::function<int*()>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
