// The entry points of arborlu_grid.h and arborlu_mpi.h.
#include "capi/handle.h"

#ifdef ARBORLU_MPI
#include "arborlu_mpi.h"
#endif

using namespace arborlu::detail;

namespace {

constexpr int most_predicted_ranks = 1 << 14;  // Each is planned in full.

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
      handle = std::make_unique<arborlu_solver>(scalar, ranks, grid != nullptr ? *grid : arborlu_grid{});
    });
    handle->core.own(std::move(duplicate));
    *solver = handle.release();
  });
}

}  // namespace

#ifdef ARBORLU_MPI
arborlu_status arborlu_create_distributed(arborlu_solver** solver, arborlu_scalar scalar,
                                          MPI_Comm communicator, const arborlu_grid* grid) {
  return create(solver, scalar, grid, [&] { return communicator; });
}

arborlu_status arborlu_create_distributed_f(arborlu_solver** solver, arborlu_scalar scalar,
                                            MPI_Fint communicator, const arborlu_grid* grid) {
  return create(solver, scalar, grid, [&] { return from_fortran(communicator); });
}
#endif

// The block is checked by the analysis, where all ranks hear of a fault.
arborlu_status arborlu_set_local_rows(arborlu_solver* solver, int64_t first, int64_t count) {
  return call(solver, [&](Solver& core) { core.set_local_rows({first, count}); });
}

arborlu_status arborlu_get_grid(arborlu_solver* solver, arborlu_grid* grid) {
  return call(solver, [&](Solver& core) {
    require(grid, "the place for the grid");
    *grid = core.grid().shape;
  });
}

arborlu_status arborlu_get_shares(arborlu_solver* solver, arborlu_share* shares) {
  return call_collectively(solver, [&](Solver& core) {
    require(shares, "the place for the shares");
    const Statistics& found = core.statistics();
    const Grid& grid = core.grid();
    arborlu_share own{found[ARBORLU_STAT_FLOPS], found[ARBORLU_STAT_FACTOR_BYTES],
                      found[ARBORLU_STAT_PEAK_BYTES], 0};
    if (grid.share) {
      own.flops = grid.share->flops;
      own.sent_bytes = grid.share->sent_bytes;
    }
    const Array<arborlu_share> all = grid.ranks.allgather(own);
    std::copy(all.begin(), all.end(), shares);
  });
}

arborlu_status arborlu_predict_shares(arborlu_solver* solver, int ranks, arborlu_grid* grid,
                                      arborlu_share* shares) {
  return arborlu_predict_memory(solver, ranks, grid, 1, shares, nullptr);
}

arborlu_status arborlu_predict_memory(arborlu_solver* solver, int ranks, arborlu_grid* grid, int64_t columns,
                                      arborlu_share* shares, double* host_bytes) {
  return call_collectively(solver, [&](Solver& core) {
    require(grid, "the grid");
    require(shares, "the place for the shares");
    if (ranks > most_predicted_ranks)
      fail(ARBORLU_INVALID_INPUT, "a dry run takes at most {} ranks, not {}", most_predicted_ranks, ranks);
    if (columns < 0) fail(ARBORLU_INVALID_INPUT, "the number of columns is {}", columns);
    *grid = complete_shape(*grid, ranks);
    for (int r = 0; const Prediction& own : core.predict(*grid, columns)) {
      if (host_bytes != nullptr) host_bytes[r] = own.host_bytes;
      shares[r++] = own.share;
    }
  });
}
