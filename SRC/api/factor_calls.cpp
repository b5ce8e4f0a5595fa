// The calls that read the factors.
#include "api/factor_calls.h"

#include "factors/inverse.h"
#include "factors/parts.h"
#include "factors/readings.h"
#include "factors/sparse_solve.h"
#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

GivenIndices open_list(const GivenList& list, const char* name) {
  narrow(list.count, fmt::format("the length of {}", name).c_str());
  if (list.count > 0) check_array(list.indices, ARBORLU_HOST_MEMORY, name);
  if (list.base != 0 && list.base != 1) fail(ARBORLU_INVALID_INPUT, "the base is {}, not 0 or 1", list.base);
  if (list.type != ARBORLU_INT32 && list.type != ARBORLU_INT64)
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_index_type", static_cast<int>(list.type));
  return {list.type, list.indices};
}

// The indices count from 0 in the result, and must then be below the limit.
Array<Index> read_indices(const GivenList& list, Count limit, const char* name) {
  const GivenIndices given = open_list(list, name);
  Array<Index> indices(list.count);
  for (Count k = 0; k < list.count; ++k) {
    if (given[k] < list.base || given[k] - list.base >= limit)
      fail(ARBORLU_INVALID_INPUT, "entry {} of {} is {}, outside {} to {}", k + list.base, name, given[k],
           list.base, limit - 1 + list.base);
    indices[k] = static_cast<Index>(given[k] - list.base);
  }
  return indices;
}

template <class T>
SparseColumns<T> read_columns(const arborlu_sparse& b, Count order) {
  SparseColumns<T> result;
  if (narrow(b.columns, "the number of B's columns") == 0) return result;
  const Array<Index> start = read_indices({b.columns + 1, b.starts, b.index_type, b.base},
                                          std::numeric_limits<Index>::max(), "B's column starts");
  if (start[0] != 0 || !std::ranges::is_sorted(start))
    fail(ARBORLU_INVALID_INPUT, "B's column starts must begin at the base {}, and never fall", b.base);
  const Array<Index> rows = read_indices({start.back(), b.rows, b.index_type, b.base}, order, "B's rows");
  if (!rows.empty()) check_array(b.values, ARBORLU_HOST_MEMORY, "B's values");
  Array<Index> place(order, none);  // Of each row's latest entry in the result.
  for (Index c = 0; c < b.columns; ++c) {
    for (Index e = start[c]; e < start[c + 1]; ++e) {
      T value;
      std::memcpy(&value, static_cast<const std::byte*>(b.values) + e * sizeof(T), sizeof(T));
      if (place[rows[e]] < result.start.back()) {
        place[rows[e]] = length(result.rows);
        result.rows.push_back(rows[e]);
        result.values.push_back(0);
      }
      if (!is_finite(result.values[place[rows[e]]] += value))
        fail(ARBORLU_INVALID_INPUT, "the entry of B in row {}, column {} is NaN or infinite",
             rows[e] + b.base, c + b.base);
    }
    result.start.push_back(length(result.rows));
  }
  return result;
}

}  // namespace

Count FactorCalls::order() const {
  solver_.require_analysis();
  return *solver_.order_;
}

void FactorCalls::agree_on(arborlu_factor_part part) const {
  if (part < ARBORLU_FACTOR_L || part > ARBORLU_FACTOR_CHOLESKY)
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_factor_part", static_cast<int>(part));
  if (ranks_.minimum(part) != part)
    fail(ARBORLU_INVALID_INPUT, "the ranks were given different parts of the factors");
}

void FactorCalls::report_orders(std::int64_t* row_order, std::int64_t* column_order) {
  run({}, [&](auto& problem, auto&) {
    show_factors(problem.without_border(), ARBORLU_FACTOR_L);
    const Tree& tree = whole_tree(problem.system());
    for (const auto& [whole, out] :
         {std::pair(&tree.row_order, row_order), {&tree.column_order, column_order}}) {
      if (!ranks_.any(out != nullptr)) continue;
      Array<Index> order = *whole;
      ranks_.broadcast(order);
      if (out != nullptr) std::ranges::copy(order, out);
    }
  });
}

void FactorCalls::export_part(arborlu_factor_part part, arborlu_compressed& out) {
  agree_on(part);
  run({},
      [&](auto& problem, auto& scope) { detail::export_part(problem.without_border(), scope, part, out); });
}

void FactorCalls::solve_with_part(arborlu_factor_part part, arborlu_operation operation,
                                  const arborlu_dense& b, const arborlu_dense& x) {
  agree_on(part);
  const CallerColumns given = operand(b, "B"), found = operand(x, "X");
  run({ARBORLU_STAT_SECONDS_SOLVE, &operation}, [&](auto& problem, auto& scope) {
    detail::solve_with_part(problem.without_border(), scope, part, operation, given, found);
  });
}

void FactorCalls::inverse_diagonal(const arborlu_dense& diagonal) {
  const CallerColumns found = operand(diagonal, "the diagonal");
  if (found.columns() != 1 && order() > 0)
    fail(ARBORLU_INVALID_INPUT, "the diagonal has {} columns, not 1", found.columns());
  run({}, [&](auto& problem, auto& scope) {
    find_inverse_entries(problem.without_border(), scope, {WantedEntries::diagonal}, found);
  });
}

void FactorCalls::inverse_on_pattern(arborlu_operation operation, void* values, arborlu_memory memory) {
  run({{}, &operation}, [&](auto& problem, auto& scope) {
    auto& system = problem.without_border();
    find_inverse_entries(
        system, scope, {WantedEntries::on_pattern, operation},
        {{values, 1, 0, memory}, system.matrix().host().map.given, solver_.scalar_bytes_, "the values"});
  });
}

void FactorCalls::inverse_entries(const GivenList& rows, const GivenList& columns, void* values,
                                  arborlu_memory memory) {
  WantedEntries wanted{WantedEntries::listed};
  if (is_first())
    wanted.list = {read_indices(rows, order(), "the rows"), read_indices(columns, order(), "the columns")};
  const CallerColumns out({values, 1, 0, is_first() ? memory : ARBORLU_HOST_MEMORY}, length(wanted.list.rows),
                          solver_.scalar_bytes_, "the values");
  run({}, [&](auto& problem, auto& scope) {
    find_inverse_entries(problem.without_border(), scope, wanted, out);
  });
}

void FactorCalls::solve_sparse(arborlu_operation operation, const arborlu_sparse* b, Count count,
                               const void* rows, const arborlu_dense* x) {
  run({ARBORLU_STAT_SECONDS_SOLVE, &operation}, [&]<class T>(Problem<T>& problem, auto& scope) {
    System<T>& system = problem.without_border();
    SparseColumns<T> columns;
    Array<Index> list;
    std::optional<CallerColumns> out;
    if (is_first()) {
      if (b == nullptr || x == nullptr) fail(ARBORLU_INVALID_INPUT, "{} is null", b == nullptr ? "B" : "X");
      columns = read_columns<T>(*b, order());
      if (rows != nullptr)
        list = read_indices({count, rows, b->index_type, b->base}, order(), "the chosen rows");
      out = solver_.columns_of(*x, rows != nullptr ? count : order(), "X");
      if (out->columns() != b->columns)
        fail(ARBORLU_INVALID_INPUT, "B has {} columns, but X has {}", b->columns, out->columns());
    }
    const bool has_list = ranks_.any(is_first() && rows != nullptr);
    detail::solve_sparse(system, scope, operation, std::move(columns), has_list ? &list : nullptr,
                         out ? &*out : nullptr);
  });
}

void FactorCalls::admit_singular_structure() {
  run({}, [](auto& problem, auto&) { problem.factored().admit_singular_members(); });
}

}  // namespace arborlu::detail
