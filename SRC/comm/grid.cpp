#include "comm/grid.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace arborlu::detail {
namespace {

bool mpi_is_running() {
  int started = 0, finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

void require_mpi() {
  if (!mpi_is_running()) fail(ARBORLU_INVALID_INPUT, "MPI is not initialised");
}

// Each core counts for an equal part to the ranks that may run on it.
int own_cores(MPI_Comm node) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof(allowed), &allowed);
  std::array<int, CPU_SETSIZE> users{};
  for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node));
  constexpr double rounding = 1e-6;
  double cores = rounding;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed)) cores += 1.0 / users[core];
  return std::max(static_cast<int>(cores), 1);
}

}  // namespace

PrivateCommunicator::PrivateCommunicator(MPI_Comm given) {
  require_mpi();
  if (given == MPI_COMM_NULL) fail(ARBORLU_INVALID_INPUT, "the communicator is null");
  int between_groups = 0;
  check_mpi(MPI_Comm_test_inter(given, &between_groups));
  if (between_groups != 0) fail(ARBORLU_INVALID_INPUT, "the communicator is an intercommunicator");
  check_mpi(MPI_Comm_dup(given, &handle_));
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
}

PrivateCommunicator& PrivateCommunicator::operator=(PrivateCommunicator&& other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

PrivateCommunicator::~PrivateCommunicator() {
  if (handle_ != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&handle_);
}

MPI_Comm from_fortran(MPI_Fint communicator) {
  require_mpi();
  return MPI_Comm_f2c(communicator);
}

// Layers talk least, so they get all the ranks that are left to choose for.
arborlu_grid complete_shape(arborlu_grid shape, int ranks) {
  const arborlu_grid given = shape;
  double left = ranks;
  for (const int dimension : {shape.rows, shape.columns, shape.layers}) left /= std::max(dimension, 1);
  auto free = static_cast<int>(std::lround(left));
  if (shape.layers == 0) shape.layers = std::exchange(free, 1);
  if (shape.rows == 0 && shape.columns == 0)
    for (int rows = 1; rows <= free / rows; ++rows)
      if (free % rows == 0) shape = {rows, free / rows, shape.layers};
  if (shape.rows == 0) shape.rows = free;
  if (shape.columns == 0) shape.columns = free;
  if (std::min({shape.rows, shape.columns, shape.layers}) < 1 ||
      static_cast<double>(shape.rows) * shape.columns * shape.layers != ranks)
    fail(ARBORLU_INVALID_INPUT, "a grid of {} x {} x {} does not fit {} rank{}", given.rows, given.columns,
         given.layers, ranks, ranks == 1 ? "" : "s");
  return shape;
}

Grid::Grid(const Communicator& communicator, const arborlu_grid& wanted)
    : ranks(communicator), shape(complete_shape(wanted, communicator.size())) {
  arborlu_grid first = shape;
  ranks.broadcast(first);
  if (ranks.any(first.rows != shape.rows || first.columns != shape.columns))
    fail(ARBORLU_INVALID_INPUT, "the ranks were given different grids");
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(ranks.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  MPI_Comm_rank(node, &node_rank);
  MPI_Comm_size(node, &node_ranks);
  cores = std::min(own_cores(node), omp_get_max_threads());
  MPI_Comm_free(&node);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) cores = omp_get_max_threads();
}

}  // namespace arborlu::detail
