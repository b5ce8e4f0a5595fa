// What an arborlu_solver is.
#pragma once

#include "capi/guard.h"
#include "solver/solver.h"

struct arborlu_solver {
  std::unique_ptr<arborlu::detail::Solver> core;
  arborlu::detail::Message message{};
};

namespace arborlu::detail {

// Runs work(the handle's Solver), and leaves the cause of its status in the handle.
template <class Work>
arborlu_status call(arborlu_solver* solver, Work work) noexcept {
  return solver == nullptr ? ARBORLU_INVALID_INPUT : guard(solver->message, [&] { work(*solver->core); });
}

// The same, for a call that all ranks of a grid make.
template <class Work>
arborlu_status call_collectively(arborlu_solver* solver, Work work) noexcept {
  return call(solver, [&](Solver& core) {
    const auto bound = [&] { work(core); };
    core.collectively(std::cref(bound));
  });
}

}  // namespace arborlu::detail
