// New values nearly always pass their checks if the last ones did. So a GPU factors them first, and the host
// waits only once. System::factor then finds its checks and its factorization done.
#include "base/progress.h"
#include "comm/grid.h"
#include "system/system.h"

namespace arborlu::detail {

// One GPU must have factors of every member, under the present scaling.
template <class T>
bool System<T>::may_factor_ahead() const {
  const auto is_regular = [](const Member& m) {
    return !m.fault.failed() && m.scaling.unmatched_row == none;
  };
  return device().is_gpu() && !border_ && grid_.ranks.size() == 1 &&
         store_.state() == FactorStore<T>::State::factored && std::ranges::all_of(members(), is_regular);
}

template <class T>
typename DeviceMatrix<T>::Loaded System<T>::load_and_factor(const T* values) {
  const NamedRange range(device(), "factor");
  try {
    const auto [loaded, flags] = matrix_.load_beside(values, is_symmetric(symmetry_), [&] {
      const ProgressScope progress(ARBORLU_PHASE_FACTOR, 1);
      return store_.factors().queue_refactor(matrix_.scaled());
    });
    store_.keep_next(flags);
    return loaded;
  } catch (...) {
    load(nullptr);  // A call that is cancelled keeps its values.
    throw;
  }
}

#define INSTANTIATE(T)                               \
  template bool System<T>::may_factor_ahead() const; \
  template DeviceMatrix<T>::Loaded System<T>::load_and_factor(const T*);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
