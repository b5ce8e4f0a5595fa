// The entry points of arborlu.h.
#include <algorithm>
#include <cmath>
#include <limits>

#include "capi/handle.h"
#include "sparse/fields.h"

using namespace arborlu::detail;

namespace {

constexpr std::int64_t most_threads = 4096;
constexpr std::int64_t least_tile = 3;  // A smaller one has no room to keep a 2 x 2 pivot together.

template <class Field>
void assign(Field& field, std::int64_t value, std::int64_t most, const char* name) {
  if (value < 0 || value > most)
    fail(ARBORLU_INVALID_INPUT, "the option {} is {}, outside 0 to {}", name, value, most);
  field = static_cast<Field>(value);
}

}  // namespace

Array<Index> arborlu::detail::read_list(std::int64_t count, const void* list, arborlu_index_type index_type,
                                        int base, Count limit, const char* name) {
  Array<Index> copy(narrow(count, fmt::format("the length of {}", name).c_str()));
  if (count > 0) require(list, name);
  if (base != 0 && base != 1) fail(ARBORLU_INVALID_INPUT, "the base is {}, not 0 or 1", base);
  if (index_type != ARBORLU_INT32 && index_type != ARBORLU_INT64)
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_index_type", static_cast<int>(index_type));
  std::vector<bool> seen;
  for (Index k = 0; k < count; ++k) {
    const Count entry = arborlu::detail::GivenIndices(index_type, list)[k];
    const bool inside = entry >= base && entry - base < limit;
    if (inside && entry - base >= static_cast<Count>(seen.size())) seen.resize(entry - base + 1);
    if (!inside || seen[entry - base])
      fail(ARBORLU_INVALID_INPUT, "{} {}: its entry {} is {}", name,
           limit == count ? "is no permutation"
           : inside       ? "repeats itself"
                          : "is out of range",
           k + base, entry);
    seen[copy[k] = static_cast<Index>(entry - base)] = true;
  }
  return copy;
}

const char* arborlu_version(void) { return ARBORLU_VERSION_TEXT; }

const char* arborlu_status_name(arborlu_status status) {
  constexpr std::array names{"success",        "invalid input",         "singular",
                             "inaccurate",     "not positive definite", "out of memory",
                             "device failure", "write failure",         "internal error"};
  return static_cast<std::size_t>(status) < names.size() ? names[status] : "unknown status";
}

arborlu_status arborlu_create(arborlu_solver** solver, arborlu_scalar scalar) {
  Message unread;
  return guard(unread, [&] {
    require(solver, "the place for the solver");
    *solver = nullptr;
    *solver = new arborlu_solver{make_solver(scalar)};
  });
}

void arborlu_destroy(arborlu_solver* solver) { delete solver; }

const char* arborlu_message(const arborlu_solver* solver) {
  return solver == nullptr ? "the solver is null" : solver->message.data();
}

arborlu_status arborlu_set_option(arborlu_solver* solver, arborlu_option option, int64_t value) {
  return call(solver, [&](Solver& core) {
    Options& o = core.options;
    switch (option) {
      case ARBORLU_OPTION_DEVICE: return assign(o.device, value, ARBORLU_DEVICE_GPU, "device");
      case ARBORLU_OPTION_THREADS: return assign(o.threads, value, most_threads, "threads");
      case ARBORLU_OPTION_ORDERING: return assign(o.ordering, value, ARBORLU_ORDERING_USER, "ordering");
      case ARBORLU_OPTION_MATCHING: return assign(o.matching, value, ARBORLU_ALWAYS, "matching");
      case ARBORLU_OPTION_MEMORY_LIMIT:
        return assign(o.memory_limit, value, std::numeric_limits<Count>::max(), "memory limit");
      case ARBORLU_OPTION_TILE_SIZE:
        return assign(o.tile_size, value > 0 ? std::max(value, least_tile) : value, 1 << 20, "tile size");
      case ARBORLU_OPTION_MIXED: return assign(o.mixed, value, 1, "mixed");
    }
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_option", static_cast<int>(option));
  });
}

arborlu_status arborlu_set_permutation(arborlu_solver* solver, int64_t n, const void* order,
                                       arborlu_index_type index_type, int base) {
  return call(solver, [&](Solver& core) {
    core.options.user_order = read_list(n, order, index_type, base, n, "the ordering");
    core.options.ordering = ARBORLU_ORDERING_USER;
  });
}

arborlu_status arborlu_set_stream(arborlu_solver* solver, void* stream) {
  return call(solver, [&](Solver& core) { core.options.stream = stream; });
}

arborlu_status arborlu_analyse(arborlu_solver* solver, const arborlu_matrix* a) {
  return call_collectively(solver, [&](Solver& core) {
    solver->batch.reset();
    core.analyse(given(a, "the matrix"));
  });
}

arborlu_status arborlu_factor(arborlu_solver* solver) {
  return call_phase(solver, [](auto& core) { core.factor(); });
}

arborlu_status arborlu_refactor(arborlu_solver* solver, const void* values, arborlu_memory memory) {
  return call_phase(solver, [&](auto& core) { core.refactor(values, memory); });
}

arborlu_status arborlu_release_factors(arborlu_solver* solver) {
  if (solver == nullptr || !solver->batch) return call(solver, [](Solver& core) { core.release_factors(); });
  return call_collectively(solver, [&](Solver& /*core*/) { solver->batch->release_factors(); });
}

arborlu_status arborlu_solve(arborlu_solver* solver, arborlu_operation operation, const arborlu_dense* b,
                             const arborlu_dense* x) {
  return call_phase(solver, [&](auto& core) { core.solve(operation, given(b, "B"), given(x, "X"), true); });
}

arborlu_status arborlu_apply_factors(arborlu_solver* solver, arborlu_operation operation,
                                     const arborlu_dense* b, const arborlu_dense* x) {
  return call_phase(solver, [&](auto& core) { core.solve(operation, given(b, "B"), given(x, "X"), false); });
}

arborlu_status arborlu_get_inertia(arborlu_solver* solver, int64_t counts[3]) {
  return call_collectively(solver, [&](Solver& core) {
    require(counts, "the place for the counts");
    std::copy_n(core.inertia().begin(), 3, counts);
  });
}

arborlu_status arborlu_get_pivots(arborlu_solver* solver, int64_t* row_order, int64_t* column_order,
                                  double* row_scale, double* column_scale, void* pivots) {
  return call_collectively(solver, [&](Solver& core) {
    core.report_pivots({row_order, column_order, row_scale, column_scale, pivots});
  });
}

double arborlu_get_statistic(const arborlu_solver* solver, arborlu_statistic statistic) {
  return solver == nullptr || static_cast<unsigned>(statistic) >= Statistics::count
             ? NAN
             : solver->core->statistics[statistic];
}
