// The entry points of arborlu_mpi.h.
#include "capi/handle.h"
#include "solver/distributed_solver.h"

using namespace arborlu::detail;

namespace {

DistributedSolver& distributed(Solver& core) {
  auto* solver = dynamic_cast<DistributedSolver*>(&core);
  if (solver == nullptr) fail(ARBORLU_INVALID_INPUT, "the solver was not made by arborlu_create_distributed");
  return *solver;
}

template <class GetCommunicator>
arborlu_status create(arborlu_solver** solver, arborlu_scalar scalar, const arborlu_grid* grid,
                      GetCommunicator get_communicator) {
  if (solver != nullptr) *solver = nullptr;
  Message unread;
  return guard(unread, [&] {
    PrivateCommunicator duplicate(get_communicator());
    const Communicator ranks(duplicate.get());
    std::unique_ptr<arborlu_solver> handle;
    ranks.together([&] {
      require(solver, "the place for the solver");
      handle = std::make_unique<arborlu_solver>();
      handle->core =
          std::make_unique<DistributedSolver>(ranks, grid != nullptr ? *grid : arborlu_grid{}, scalar);
    });
    distributed(*handle->core).own(std::move(duplicate));
    *solver = handle.release();
  });
}

}  // namespace

arborlu_status arborlu_create_distributed(arborlu_solver** solver, arborlu_scalar scalar,
                                          MPI_Comm communicator, const arborlu_grid* grid) {
  return create(solver, scalar, grid, [&] { return communicator; });
}

arborlu_status arborlu_create_distributed_f(arborlu_solver** solver, arborlu_scalar scalar,
                                            MPI_Fint communicator, const arborlu_grid* grid) {
  return create(solver, scalar, grid, [&] { return from_fortran(communicator); });
}

// The block is checked by the analysis, where all ranks hear of a fault.
arborlu_status arborlu_set_local_rows(arborlu_solver* solver, int64_t first, int64_t count) {
  return call(solver, [&](Solver& core) { distributed(core).set_local_rows({first, count}); });
}
