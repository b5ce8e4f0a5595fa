// The phases as the C API calls them, for any scalar type. Each throws an Error where the API returns a
// status.
#pragma once

#include <functional>
#include <memory>

#include "solver/settings.h"

namespace arborlu::detail {

struct PivotReport {
  std::int64_t *row_order, *column_order;
  double *row_scale, *column_scale;
  void* pivots;
};

class Solver {
 public:
  virtual ~Solver() = default;

  // Brackets a whole call of the API. On a grid, what `work` throws on one rank is thrown on all.
  virtual void collectively(const std::function<void()>& work) { work(); }

  virtual void analyse(const arborlu_matrix& a) = 0;
  virtual void factor() = 0;
  virtual void refactor(const void* values, arborlu_memory memory) = 0;
  virtual void release_factors() = 0;
  virtual void solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                     bool checked) = 0;
  virtual std::array<Count, 3> inertia() = 0;
  virtual void report_pivots(const PivotReport& report) = 0;

  Options options;
  Statistics statistics;
};

std::unique_ptr<Solver> make_solver(arborlu_scalar scalar);

}  // namespace arborlu::detail
