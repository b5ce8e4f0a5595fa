#include "world.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "arborlu.hpp"

#ifdef ARBORLU_MPI
#include "arborlu_mpi.h"
#endif

namespace arborlu::driver {
namespace {

constexpr std::size_t longest_message = 8192;  // Enough for a path and its cause.

// The entries for or from each rank, which lie one rank's after another in an array.
struct Counts {
  std::vector<int> sizes, starts;

  explicit Counts(int ranks) : sizes(ranks), starts(ranks) {}
  int line_up() {
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    return starts.back() + sizes.back();
  }
};

#ifdef ARBORLU_MPI
// Open MPI's launcher sets the first, and those that speak PMIx or PMI, such as srun, the others.
bool is_launched() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

void start(int& argc, char**& argv, int& rank, int& size, int& size_on_machine) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &size_on_machine);
  MPI_Comm_free(&machine);
}

void finish() { MPI_Finalize(); }

void broadcast_bytes(void* data, int bytes, int root) {
  MPI_Bcast(data, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
}

void reduce_to_largest(std::span<double> values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_MAX,
                MPI_COMM_WORLD);
}

void exchange_sizes(const Counts& out, Counts& in) {
  MPI_Alltoall(out.sizes.data(), 1, MPI_INT, in.sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
}

void exchange_entries(const Entry* sent, const Counts& out, Entry* received, const Counts& in) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Entry), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Alltoallv(sent, out.sizes.data(), out.starts.data(), type, received, in.sizes.data(), in.starts.data(),
                type, MPI_COMM_WORLD);
  MPI_Type_free(&type);
}

arborlu_status create_on_all(arborlu_solver** solver, arborlu_scalar scalar, const arborlu_grid& grid) {
  return arborlu_create_distributed(solver, scalar, MPI_COMM_WORLD, &grid);
}

constexpr const char* grid_advice = "give mpirun -n their product";
#else
// Without MPI each process is a world of one.
bool is_launched() { return false; }
void start(int& /*argc*/, char**& /*argv*/, int& /*rank*/, int& /*size*/, int& /*size_on_machine*/) {}
void finish() {}
void broadcast_bytes(void* /*data*/, int /*bytes*/, int /*root*/) {}
void reduce_to_largest(std::span<double> /*values*/) {}
void exchange_sizes(const Counts& /*out*/, Counts& /*in*/) {}
void exchange_entries(const Entry* /*sent*/, const Counts& /*out*/, Entry* /*received*/,
                      const Counts& /*in*/) {}
arborlu_status create_on_all(arborlu_solver** solver, arborlu_scalar scalar, const arborlu_grid& /*grid*/) {
  return arborlu_create(solver, scalar);
}

constexpr const char* grid_advice = "this driver was built without MPI";
#endif

}  // namespace

std::pair<arborlu_status, const char*> describe(const std::exception& error) {
  if (const auto* known = dynamic_cast<const Exception*>(&error)) return {known->status(), error.what()};
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {ARBORLU_OUT_OF_MEMORY, "out of memory"};
  return {ARBORLU_INTERNAL_ERROR, error.what()};
}

World::World(int& argc, char**& argv) : launched_(is_launched()) {
  if (launched_) start(argc, argv, rank_, size_, size_on_machine_);
}

// The launcher ends all ranks when one exits with a failure, so the output is flushed first.
World::~World() {
  if (!launched_) return;
  std::fflush(stdout);
  finish();
}

Rows World::own_rows(std::int64_t n) const {
  const std::int64_t first = n * rank_ / size_;
  return {first, n * (rank_ + 1) / size_ - first};
}

void World::broadcast(void* data, int bytes, int root) const {
  if (size_ > 1) broadcast_bytes(data, bytes, root);
}

void World::take_largest(std::span<double> values) const {
  if (size_ > 1) reduce_to_largest(values);
}

double World::largest(double value) const {
  take_largest({&value, 1});
  return value;
}

void World::together(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  struct {
    arborlu_status status = ARBORLU_SUCCESS;
    std::array<char, longest_message> message{};
  } failure;
  try {
    work();
  } catch (const std::exception& error) {
    const auto [status, message] = describe(error);
    failure.status = status;
    std::snprintf(failure.message.data(), failure.message.size(), "%s", message);
  }
  const auto first = static_cast<int>(-largest(failure.status != ARBORLU_SUCCESS ? -rank_ : -size_));
  if (first == size_) return;
  broadcast(&failure, sizeof failure, first);
  throw Exception(failure.status, failure.message.data());
}

void World::on_first(const std::function<void()>& work) const {
  together([&] {
    if (is_first()) work();
  });
}

template <class Receiver>
std::vector<Entry> World::send(const std::vector<Entry>& entries, Receiver receiver) const {
  if (size_ == 1) return entries;
  Counts out(0), in(0);
  std::vector<Entry> sorted, received;
  together([&] {
    out = in = Counts(size_);
    for (const Entry& entry : entries) ++out.sizes[receiver(entry)];
    sorted.resize(out.line_up());
    std::vector<int> next = out.starts;
    for (const Entry& entry : entries) sorted[next[receiver(entry)]++] = entry;
  });
  exchange_sizes(out, in);
  together([&] { received.resize(in.line_up()); });
  exchange_entries(sorted.data(), out, received.data(), in);
  return received;
}

std::vector<Entry> World::send_to_owners(const std::vector<Entry>& entries, std::int64_t n) const {
  return send(entries, [&](const Entry& entry) { return ((entry.row + std::int64_t{1}) * size_ - 1) / n; });
}

std::vector<Entry> World::send_to_first(const std::vector<Entry>& entries) const {
  return send(entries, [](const Entry& /*entry*/) { return 0; });
}

arborlu_solver* World::create_solver(arborlu_scalar scalar, const arborlu_grid& grid) const {
  arborlu_solver* solver = nullptr;
  const arborlu_status status = size_ > 1 ? create_on_all(&solver, scalar, grid)
                                : std::max({grid.rows, grid.columns, grid.layers}) > 1
                                    ? ARBORLU_INVALID_INPUT
                                    : arborlu_create(&solver, scalar);
  if (status == ARBORLU_INVALID_INPUT)
    throw Exception(status, fmt::format("the grid of -r, -c and -d does not fit {} rank{}: {}", size_,
                                        size_ == 1 ? "" : "s", grid_advice));
  if (status != ARBORLU_SUCCESS) throw Exception(status, arborlu_status_name(status));
  return solver;
}

}  // namespace arborlu::driver
