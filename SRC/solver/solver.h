// The phases as the C API calls them, for any scalar type. Each throws an Error where the API returns a
// status.
#pragma once

#include <functional>
#include <memory>

#include "base/scalar.h"
#include "solver/batch.h"

struct arborlu_grid;
struct arborlu_share;

namespace arborlu::detail {

struct PivotReport {
  std::int64_t *row_order, *column_order;
  double *row_scale, *column_scale;
  void* pivots;
};

struct Determinant {
  Complex<double> phase;
  double log_abs;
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
  virtual void predict(const arborlu_grid& shape, arborlu_share* shares) = 0;
  virtual std::array<Count, 3> inertia() = 0;
  virtual void report_pivots(const PivotReport& report) = 0;

  virtual Determinant determinant() = 0;
  virtual double condition(arborlu_operation operation) = 0;
  virtual void bound_error(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                           double* bounds) = 0;
  virtual Count null_space(arborlu_operation operation, const arborlu_dense& basis) = 0;
  virtual void schur(const arborlu_dense& s) = 0;
  virtual void condense(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& g) = 0;
  virtual void expand(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x2,
                      const arborlu_dense& x) = 0;

  // Gives up any analysed matrix. The result works with this solver's options and statistics.
  virtual std::unique_ptr<BatchSolver> analyse_batch(const BatchInput& input) = 0;

  Options options;
  Statistics statistics;
};

std::unique_ptr<Solver> make_solver(arborlu_scalar scalar);

}  // namespace arborlu::detail
