// Preloaded, this turns a program that is written for one process into a test of divided rows. Every rank
// runs the whole program. Each solver is made on all the ranks, each rank gives it only a block of the rows,
// and the results are put together again, apart from those that only rank 0 gets. The program's arrays must
// be valid, and in host memory. ARBORLU_TEST_LAYERS gives the layers of the grid.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "arborlu_factors.h"
#include "arborlu_mpi.h"

#define NEXT(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

using Count = std::int64_t;

struct State {
  arborlu_scalar scalar;
  Count bytes = scalar == ARBORLU_FLOAT ? 4 : scalar == ARBORLU_COMPLEX_DOUBLE ? 16 : 8;
  bool row_major = false, is_divided = false;
  Count order = 0, first = 0, count = 0, entries = 0;
  std::vector<Count> own_entries{};
};

std::map<const arborlu_solver*, State> states;

// Equal blocks, or for some orders blocks in the reverse order of the ranks of which every other is empty.
void choose_block(arborlu_solver* solver, Count order) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool uneven = order % 4 == 1;
  const auto start = [&](Count part) {
    return order * (uneven && part < ranks ? part - part % 2 : part) / ranks;
  };
  const int part = uneven ? ranks - 1 - rank : rank;
  State& state = states.at(solver);
  state.is_divided = true;
  state.order = order;
  state.first = start(part);
  state.count = start(part + 1) - state.first;
  arborlu_set_local_rows(solver, state.first, state.count);
}

// Returns the row and then the column of each entry in this rank's block.
std::vector<Count> choose_entries(State& state, const arborlu_matrix& a) {
  const auto at = [&](const void* list, Count k) -> Count {
    return a.index_type == ARBORLU_INT64 ? static_cast<const Count*>(list)[k]
                                         : static_cast<const int*>(list)[k];
  };
  std::vector<Count> rows, columns;
  state.entries = a.entries;
  state.own_entries.clear();
  for (Count k = 0, line = 0; k < a.entries; ++k) {
    while (a.format != ARBORLU_TRIPLETS &&
           at(a.format == ARBORLU_CSR ? a.rows : a.columns, line + 1) - a.base <= k)
      ++line;
    const Count row = a.format == ARBORLU_CSR ? line + a.base : at(a.rows, k);
    if (row - a.base < state.first || row - a.base >= state.first + state.count) continue;
    rows.push_back(row);
    columns.push_back(a.format == ARBORLU_CSC ? line + a.base : at(a.columns, k));
    state.own_entries.push_back(k);
  }
  rows.insert(rows.end(), columns.begin(), columns.end());
  return rows;
}

std::vector<char> own_values(const State& state, const void* values) {
  std::vector<char> own;
  for (const Count k : state.own_entries)
    if (const char* all = static_cast<const char*>(values); all != nullptr)
      own.insert(own.end(), all + k * state.bytes, all + (k + 1) * state.bytes);
  return own;
}

// One of the program's dense arrays. An output is put together when this ends.
class Dense {
 public:
  enum Kind { input, output, first_ranks_output };

  Dense(const arborlu_solver* solver, const arborlu_dense* given, Kind kind)
      : state_(states.at(solver)),
        given_(given),
        kind_(state_.is_divided || kind == input ? kind : first_ranks_output),
        rows_(state_.is_divided ? state_.order
                                : static_cast<Count>(arborlu_get_statistic(solver, ARBORLU_STAT_ORDER))) {
    if (given == nullptr) return;
    own_ = *given;
    if (!state_.is_divided || own_.values == nullptr) return;
    own_.leading_dimension = leading_dimension();
    own_.values = at(state_.first, 0);
  }
  Dense(const Dense&) = delete;
  Dense& operator=(const Dense&) = delete;

  ~Dense() {
    if (kind_ == input || given_ == nullptr || given_->values == nullptr) return;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const Count first = kind_ == output ? state_.first : 0, count = kind_ == output ? state_.count
                                                                    : rank == 0     ? rows_
                                                                                    : 0;
    std::vector<char> all(rows_ * given_->columns * state_.bytes, 0);
    const auto place = [&](Count i, Count c) { return all.data() + (i + c * rows_) * state_.bytes; };
    for (Count c = 0; c < given_->columns; ++c)
      for (Count i = first; i < first + count; ++i) std::memcpy(place(i, c), at(i, c), state_.bytes);
    MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(all.size()), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    for (Count c = 0; c < given_->columns; ++c)
      for (Count i = 0; i < rows_; ++i) std::memcpy(at(i, c), place(i, c), state_.bytes);
  }

  operator const arborlu_dense*() const { return given_ != nullptr ? &own_ : nullptr; }

 private:
  Count leading_dimension() const {
    return given_->leading_dimension > 0 ? given_->leading_dimension
           : state_.row_major            ? given_->columns
                                         : rows_;
  }
  char* at(Count i, Count c) const {
    return static_cast<char*>(given_->values) +
           (state_.row_major ? i * leading_dimension() + c : i + c * leading_dimension()) * state_.bytes;
  }

  const State& state_;
  const arborlu_dense* given_;
  Kind kind_;
  Count rows_;
  arborlu_dense own_{};
};

}  // namespace

arborlu_status arborlu_create_distributed(arborlu_solver** solver, arborlu_scalar scalar,
                                          MPI_Comm communicator, const arborlu_grid* grid) {
  arborlu_grid shape{};
  if (const char* layers = std::getenv("ARBORLU_TEST_LAYERS")) shape.layers = std::atoi(layers);
  const arborlu_status status =
      NEXT(arborlu_create_distributed)(solver, scalar, communicator, grid != nullptr ? grid : &shape);
  if (status == ARBORLU_SUCCESS) states.insert_or_assign(*solver, State{scalar});
  return status;
}

arborlu_status arborlu_create(arborlu_solver** solver, arborlu_scalar scalar) {
  int running = 0;
  MPI_Initialized(&running);
  if (running == 0) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &running);
    std::atexit([] { MPI_Finalize(); });
  }
  return arborlu_create_distributed(solver, scalar, MPI_COMM_WORLD, nullptr);
}

arborlu_status arborlu_set_option(arborlu_solver* solver, arborlu_option option, int64_t value) {
  if (option == ARBORLU_OPTION_ROW_MAJOR) states.at(solver).row_major = value != 0;
  return NEXT(arborlu_set_option)(solver, option, value);
}

arborlu_status arborlu_analyse(arborlu_solver* solver, const arborlu_matrix* a) {
  choose_block(solver, a->n);
  const std::vector<Count> lines = choose_entries(states.at(solver), *a);
  const std::vector<char> values = own_values(states.at(solver), a->values);
  const Count count = std::ssize(lines) / 2;
  const arborlu_matrix own{a->n,          count,
                           lines.data(),  lines.data() + count,
                           values.data(), ARBORLU_TRIPLETS,
                           ARBORLU_INT64, a->base,
                           a->symmetry,   a->memory};
  return NEXT(arborlu_analyse)(solver, &own);
}

arborlu_status arborlu_analyse_batch(arborlu_solver* solver, int64_t count, const arborlu_matrix* members) {
  states.at(solver).is_divided = false;
  return NEXT(arborlu_analyse_batch)(solver, count, members);
}

arborlu_status arborlu_analyse_uniform_batch(arborlu_solver* solver, int64_t count, const arborlu_matrix* a) {
  states.at(solver).is_divided = false;
  return NEXT(arborlu_analyse_uniform_batch)(solver, count, a);
}

arborlu_status arborlu_refactor(arborlu_solver* solver, const void* values, arborlu_memory memory) {
  const State& state = states.at(solver);
  return NEXT(arborlu_refactor)(solver, state.is_divided ? own_values(state, values).data() : values, memory);
}

arborlu_status arborlu_solve(arborlu_solver* solver, arborlu_operation operation, const arborlu_dense* b,
                             const arborlu_dense* x) {
  return NEXT(arborlu_solve)(solver, operation, Dense(solver, b, Dense::input),
                             Dense(solver, x, Dense::output));
}

arborlu_status arborlu_apply_factors(arborlu_solver* solver, arborlu_operation operation,
                                     const arborlu_dense* b, const arborlu_dense* x) {
  return NEXT(arborlu_apply_factors)(solver, operation, Dense(solver, b, Dense::input),
                                     Dense(solver, x, Dense::output));
}

arborlu_status arborlu_solve_factor(arborlu_solver* solver, arborlu_factor_part part,
                                    arborlu_operation operation, const arborlu_dense* b,
                                    const arborlu_dense* x) {
  return NEXT(arborlu_solve_factor)(solver, part, operation, Dense(solver, b, Dense::input),
                                    Dense(solver, x, Dense::output));
}

arborlu_status arborlu_bound_error(arborlu_solver* solver, arborlu_operation operation,
                                   const arborlu_dense* b, const arborlu_dense* x, double* bounds) {
  return NEXT(arborlu_bound_error)(solver, operation, Dense(solver, b, Dense::input),
                                   Dense(solver, x, Dense::input), bounds);
}

arborlu_status arborlu_get_null_space(arborlu_solver* solver, arborlu_operation operation, int64_t* nullity,
                                      const arborlu_dense* basis) {
  return NEXT(arborlu_get_null_space)(solver, operation, nullity, Dense(solver, basis, Dense::output));
}

arborlu_status arborlu_condense(arborlu_solver* solver, arborlu_operation operation, const arborlu_dense* b,
                                const arborlu_dense* g) {
  return NEXT(arborlu_condense)(solver, operation, Dense(solver, b, Dense::input), g);
}

arborlu_status arborlu_expand(arborlu_solver* solver, arborlu_operation operation, const arborlu_dense* b,
                              const arborlu_dense* x2, const arborlu_dense* x) {
  return NEXT(arborlu_expand)(solver, operation, Dense(solver, b, Dense::input), x2,
                              Dense(solver, x, Dense::output));
}

arborlu_status arborlu_get_inverse_diagonal(arborlu_solver* solver, const arborlu_dense* diagonal) {
  return NEXT(arborlu_get_inverse_diagonal)(solver, Dense(solver, diagonal, Dense::output));
}

arborlu_status arborlu_get_inverse_on_pattern(arborlu_solver* solver, arborlu_operation operation,
                                              void* values, arborlu_memory memory) {
  const State& state = states.at(solver);
  if (!state.is_divided || values == nullptr)
    return NEXT(arborlu_get_inverse_on_pattern)(solver, operation, values, memory);
  std::vector<char> own = own_values(state, values);
  const arborlu_status status = NEXT(arborlu_get_inverse_on_pattern)(solver, operation, own.data(), memory);
  std::memset(values, 0, state.entries * state.bytes);
  for (Count k = 0; k < std::ssize(state.own_entries); ++k)
    std::memcpy(static_cast<char*>(values) + state.own_entries[k] * state.bytes, &own[k * state.bytes],
                state.bytes);
  MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(state.entries * state.bytes), MPI_BYTE, MPI_BOR,
                MPI_COMM_WORLD);
  return status;
}
