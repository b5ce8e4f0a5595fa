// The entry points of arborlu.h.
#include <algorithm>
#include <cmath>
#include <limits>

#include "api/least_squares.h"
#include "capi/handle.h"
#include "sparse/fields.h"

using namespace arborlu::detail;

namespace {

constexpr std::int64_t most_threads = 4096;
constexpr std::int64_t least_tile = 3;  // A smaller one has no room to keep a 2 x 2 pivot together.

constexpr double loosest_tolerance = 0.1, loosest_compression = 0.1;
constexpr double strictest_threshold = 0.5;  // Above this a symmetric matrix may have no pivot at all.

template <class Field, class Value>
void assign(Field& field, Value value, std::type_identity_t<Value> most, const char* name,
            std::type_identity_t<Value> least = 0) {
  if (!(value >= least && value <= most))
    fail(ARBORLU_INVALID_INPUT, "the option {} is {}, outside {} to {}", name, value, least, most);
  field = static_cast<Field>(value);
}

void factor(Solver& core, std::optional<Values> fresh) {
  core.least_squares ? core.least_squares->factor(core, fresh) : core.factor(fresh);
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
  constexpr std::array names{
      "success",       "invalid input",  "singular",      "inaccurate",     "not positive definite",
      "out of memory", "device failure", "write failure", "internal error", "cancelled"};
  return static_cast<std::size_t>(status) < names.size() ? names[status] : "unknown status";
}

arborlu_status arborlu_create(arborlu_solver** solver, arborlu_scalar scalar) {
  Message unread;
  return guard(unread, [&] {
    require(solver, "the place for the solver");
    *solver = nullptr;
    *solver = new arborlu_solver(scalar);
  });
}

void arborlu_destroy(arborlu_solver* solver) { delete solver; }

const char* arborlu_message(const arborlu_solver* solver) {
  return solver == nullptr ? "the solver is null" : solver->message.data();
}

arborlu_status arborlu_set_option(arborlu_solver* solver, arborlu_option option, int64_t value) {
  return call(solver, [&](Solver& core) {
    AnalysisOptions& analysis = core.options.analysis;
    Resources& resources = core.options.resources;
    switch (option) {
      case ARBORLU_OPTION_DEVICE: return assign(analysis.device, value, ARBORLU_DEVICE_GPU, "device");
      case ARBORLU_OPTION_THREADS: return assign(resources.threads, value, most_threads, "threads");
      case ARBORLU_OPTION_ORDERING:
        return assign(analysis.ordering, value, ARBORLU_ORDERING_USER, "ordering");
      case ARBORLU_OPTION_MATCHING: return assign(analysis.matching, value, ARBORLU_ALWAYS, "matching");
      case ARBORLU_OPTION_MEMORY_LIMIT:
        return assign(resources.memory_limit, value, std::numeric_limits<Count>::max(), "memory limit");
      case ARBORLU_OPTION_TILE_SIZE:
        return assign(analysis.tile_size, value > 0 ? std::max(value, least_tile) : value, 1 << 20,
                      "tile size");
      case ARBORLU_OPTION_MIXED: return assign(analysis.mixed, value, 1, "mixed");
      case ARBORLU_OPTION_COMPRESS: return assign(analysis.compress, value, ARBORLU_ALWAYS, "compress");
      case ARBORLU_OPTION_REPAIR_LIMIT:
        return assign(core.options.checks.repair_limit, value, std::numeric_limits<Index>::max(),
                      "repair limit", none);
      case ARBORLU_OPTION_FACTORIZATIONS:
        return assign(analysis.factorizations, value, std::numeric_limits<Count>::max(), "factorizations");
      case ARBORLU_OPTION_ROW_MAJOR: return assign(resources.row_major, value, 1, "row major");
    }
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_option", static_cast<int>(option));
  });
}

arborlu_status arborlu_set_real_option(arborlu_solver* solver, arborlu_real_option option, double value) {
  return call(solver, [&](Solver& core) {
    CheckOptions& checks = core.options.checks;
    switch (option) {
      case ARBORLU_REAL_OPTION_TOLERANCE:
        return assign(checks.tolerance, value, loosest_tolerance, "tolerance");
      case ARBORLU_REAL_OPTION_PIVOT_THRESHOLD:
        return assign(checks.pivot_threshold, value, strictest_threshold, "pivot threshold");
      case ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE:
        return assign(core.options.analysis.compression_tolerance, value, loosest_compression,
                      "compression tolerance");
    }
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_real_option", static_cast<int>(option));
  });
}

arborlu_status arborlu_set_permutation(arborlu_solver* solver, int64_t n, const void* order,
                                       arborlu_index_type index_type, int base) {
  return call(solver, [&](Solver& core) {
    core.options.user_order = read_list(n, order, index_type, base, n, "the ordering");
    core.options.analysis.ordering = ARBORLU_ORDERING_USER;
  });
}

arborlu_status arborlu_set_stream(arborlu_solver* solver, void* stream) {
  return call(solver, [&](Solver& core) { core.options.resources.stream = stream; });
}

arborlu_status arborlu_set_progress(arborlu_solver* solver, arborlu_progress callback, void* context) {
  return call(solver, [&](Solver& core) { core.options.resources.watcher = {callback, context}; });
}

arborlu_status arborlu_analyse(arborlu_solver* solver, const arborlu_matrix* a) {
  return call_collectively(solver, [&](Solver& core) {
    core.analyse({Input::system, &given(a, "the matrix"), 1});
  });
}

arborlu_status arborlu_factor(arborlu_solver* solver) {
  return call_on_members(solver, [](Solver& core) { factor(core, {}); });
}

arborlu_status arborlu_refactor(arborlu_solver* solver, const void* values, arborlu_memory memory) {
  return call_on_members(solver, [&](Solver& core) { factor(core, Values{values, memory}); });
}

arborlu_status arborlu_release_factors(arborlu_solver* solver) {
  return call(solver, [](Solver& core) { core.release_factors(); });
}

arborlu_status arborlu_solve(arborlu_solver* solver, arborlu_operation operation, const arborlu_dense* b,
                             const arborlu_dense* x) {
  return call_on_members(solver, [&](Solver& core) {
    if (core.least_squares) return core.least_squares->solve(core, operation, given(b, "B"), given(x, "X"));
    core.solve(operation, given(b, "B"), given(x, "X"), true);
  });
}

arborlu_status arborlu_apply_factors(arborlu_solver* solver, arborlu_operation operation,
                                     const arborlu_dense* b, const arborlu_dense* x) {
  return call_on_members(solver,
                         [&](Solver& core) { core.solve(operation, given(b, "B"), given(x, "X"), false); });
}

double arborlu_get_statistic(const arborlu_solver* solver, arborlu_statistic statistic) {
  return solver == nullptr || static_cast<unsigned>(statistic) >= Statistics::count
             ? NAN
             : solver->core.statistics()[statistic];
}
