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

}  // namespace arborlu::detail
