#include "world.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "arborlu.hpp"

namespace arborlu::driver {
namespace {

// Open MPI's launcher sets the first, and those that speak PMIx or PMI, such as srun, the others.
bool is_launched() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

}  // namespace

World::World(int& argc, char**& argv) : launched_(is_launched()) {
  if (!launched_) return;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

// The launcher ends all ranks when one exits with a failure, so the output must be on its way by then.
World::~World() {
  if (!launched_) return;
  std::fflush(stdout);
  MPI_Finalize();
}

int World::from_first(int value) const {
  if (size_ > 1) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return value;
}

void World::on_first(const std::function<void()>& work) const {
  try {
    if (is_first()) work();
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Exception*>(&error);
    from_first(known != nullptr ? known->status() : ARBORLU_INTERNAL_ERROR);
    throw;
  }
  if (const int status = from_first(ARBORLU_SUCCESS); status != ARBORLU_SUCCESS)
    throw Exception(static_cast<arborlu_status>(status), "");
}

arborlu_solver* World::create_solver(arborlu_scalar scalar, const arborlu_grid& grid) const {
  arborlu_solver* solver = nullptr;
  const arborlu_status status = size_ > 1 ? arborlu_create_distributed(&solver, scalar, MPI_COMM_WORLD, &grid)
                                : std::max({grid.rows, grid.columns, grid.layers}) > 1
                                    ? ARBORLU_INVALID_INPUT
                                    : arborlu_create(&solver, scalar);
  if (status == ARBORLU_INVALID_INPUT)
    throw Exception(
        status, fmt::format("the grid of -r, -c and -d does not fit {} rank{}: give mpirun -n their product",
                            size_, size_ == 1 ? "" : "s"));
  if (status != ARBORLU_SUCCESS) throw Exception(status, arborlu_status_name(status));
  return solver;
}

}  // namespace arborlu::driver
