// cuDSS with its default options, on all the host's threads if CUDSS_THREADING_LIB names its threading layer.
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "bench/gpu_case.h"

#if __has_include(<cudss.h>)
#include <cudss.h>

namespace arborlu::bench {
namespace {

void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS)
    throw std::runtime_error("cuDSS failed with status " + std::to_string(status));
}

// Makes an object through a call that returns it in its first argument.
template <class Object, class Destroy, class... Parameters, class... Arguments>
std::shared_ptr<Object> make(Destroy destroy, cudssStatus_t (*create)(Object**, Parameters...),
                             Arguments... arguments) {
  Object* object = nullptr;
  check(create(&object, arguments...));
  return {object, destroy};
}

}  // namespace

Figures measure_cudss(const GpuCase& data) {
  const Problem& a = data.problem;
  const cudaDataType_t scalar = a.complex ? CUDA_C_64F : CUDA_R_64F;
  const cudssMatrixType_t kind = a.symmetry == ARBORLU_GENERAL     ? CUDSS_MTYPE_GENERAL
                                 : a.symmetry == ARBORLU_SYMMETRIC ? CUDSS_MTYPE_SYMMETRIC
                                                                   : CUDSS_MTYPE_SPD;
  const auto handle = make(cudssDestroy, cudssCreate);
  if (std::getenv("CUDSS_THREADING_LIB") != nullptr) check(cudssSetThreadingLayer(handle.get(), nullptr));
  const double free_before = free_bytes();
  const auto config = make(cudssConfigDestroy, cudssConfigCreate);
  cudssData_t created = nullptr;
  check(cudssDataCreate(handle.get(), &created));
  const std::shared_ptr<cudssData> state(created, [&](cudssData_t d) { cudssDataDestroy(handle.get(), d); });
  const auto matrix = make(cudssMatrixDestroy, cudssMatrixCreateCsr, a.n, a.n, a.entries(), data.start.get(),
                           nullptr, data.column.get(), data.values.get(), CUDA_R_32I, CUDA_R_32I, scalar,
                           kind, CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO);
  const auto time = [&](int phase, int runs, int columns = 1) {
    const auto dense = [&](void* values) {
      return make(cudssMatrixDestroy, cudssMatrixCreateDn, a.n, columns, a.n, values, scalar,
                  CUDSS_LAYOUT_COL_MAJOR);
    };
    const auto x = dense(data.x.get()), b = dense(data.b.get());
    return median_ms(runs, [&] {
      check(cudssExecute(handle.get(), phase, config.get(), state.get(), matrix.get(), x.get(), b.get()));
    });
  };
  Figures f;
  f.analysis = time(CUDSS_PHASE_ANALYSIS, 1);
  f.first_factor = time(CUDSS_PHASE_FACTORIZATION, 1);
  f.first_solve = time(CUDSS_PHASE_SOLVE, 1);
  f.held_bytes = free_before - free_bytes();
  f.refactor = time(CUDSS_PHASE_FACTORIZATION, f.first_factor > 200 ? 1 : 5);
  f.solve = time(CUDSS_PHASE_SOLVE, 7);
  f.error = f.bare_error = data.take_error(1);
  f.many_solves = time(CUDSS_PHASE_SOLVE, 3, many_columns);
  std::array<std::int64_t, 16> estimates{};
  std::size_t written = 0;
  check(cudssDataGet(handle.get(), state.get(), CUDSS_DATA_MEMORY_ESTIMATES, estimates.data(),
                     sizeof estimates, &written));
  f.peak_bytes = static_cast<double>(estimates[1]);
  return f;
}

}  // namespace arborlu::bench
#else
arborlu::bench::Figures arborlu::bench::measure_cudss(const GpuCase& /*data*/) {
  throw std::runtime_error(
      "the benchmark was built without cuDSS: set CMAKE_PREFIX_PATH to where it is installed");
}
#endif
