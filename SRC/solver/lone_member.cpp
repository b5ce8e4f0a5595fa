#include "solver/lone_member.h"

#include <algorithm>

namespace arborlu::detail {

std::unique_ptr<Solver> make_lone_solver(const Member& member, const void* values, Declaration declaration,
                                         const Options& options) {
  std::unique_ptr<Solver> solver = make_solver(declaration.scalar);
  solver->options = options;
  solver->options.mixed = false;
  solver->options.grid = nullptr;
  if (options.device == ARBORLU_DEVICE_GPU) solver->options.device = ARBORLU_DEVICE_AUTO;

  // Messages count from the caller's base.
  const auto from_base = [&](const auto& indices) {
    Array<std::int64_t> result(indices.size());
    std::transform(indices.begin(), indices.end(), result.begin(),
                   [&](Count i) { return i + declaration.base; });
    return result;
  };
  const Array<std::int64_t> starts = from_base(member.matrix->pattern.start),
                            columns = from_base(member.matrix->pattern.index);
  solver->analyse({member.order(), member.entries(), starts.data(), columns.data(), values, ARBORLU_CSR,
                   ARBORLU_INT64, declaration.base, declaration.symmetry, ARBORLU_HOST_MEMORY});
  return solver;
}

}  // namespace arborlu::detail
