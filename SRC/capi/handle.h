// What an arborlu_solver is.
#pragma once

#include "capi/guard.h"
#include "solver/solver.h"

struct arborlu_solver {
  std::unique_ptr<arborlu::detail::Solver> core;
  arborlu::detail::Message message{};

  std::unique_ptr<arborlu::detail::BatchSolver>
      batch{};                                    // Takes the core's phases, if one was analysed last.
  arborlu_status batch_status = ARBORLU_SUCCESS;  // Of its last phase as a whole.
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

// Throws the status of the first member that failed.
void judge_members(const BatchSolver& batch);

// The same for a factorization or a solve, whose work takes a Solver or a BatchSolver.
template <class Work>
arborlu_status call_phase(arborlu_solver* solver, Work work) noexcept {
  if (solver == nullptr || !solver->batch) return call_collectively(solver, work);
  solver->batch_status = call_collectively(solver, [&](Solver& /*core*/) { work(*solver->batch); });
  return solver->batch_status != ARBORLU_SUCCESS
             ? solver->batch_status
             : guard(solver->message, [&] { judge_members(*solver->batch); });
}

// A copy of the caller's list of distinct indices below `limit`, counted from 0.
Array<Index> read_list(std::int64_t count, const void* list, arborlu_index_type index_type, int base,
                       Count limit, const char* name);

}  // namespace arborlu::detail
