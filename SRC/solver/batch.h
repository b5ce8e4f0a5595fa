// The phases of a batch as the C API calls them, for any scalar type.
#pragma once

#include <limits>
#include <memory>
#include <string>

#include "solver/settings.h"

namespace arborlu::detail {

// The caller's members: a matrix for each, or one for all if they are uniform.
struct BatchInput {
  const arborlu_matrix* matrices;
  Count count;
  bool uniform;
  Count first = 0;  // The number of the first, in messages.
};

struct MemberReport {
  arborlu_status status = ARBORLU_SUCCESS;
  double backward_error = std::numeric_limits<double>::quiet_NaN();
  std::string message{};
};

// A member's failure goes into its report. Only a failure of the whole is thrown.
class BatchSolver {
 public:
  virtual ~BatchSolver() = default;

  virtual void factor() = 0;
  virtual void refactor(const void* values, arborlu_memory memory) = 0;
  virtual void release_factors() = 0;
  virtual void solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                     bool checked) = 0;

  std::vector<MemberReport> reports;  // Of the last factorization or solve.
  int base = 0;                       // Of the members' numbers in messages.
};

// Analyses the members. The options and the statistics must outlive the result.
template <class T>
std::unique_ptr<BatchSolver> make_batch_solver(const BatchInput& input, const Options& options,
                                               Statistics& statistics);

}  // namespace arborlu::detail
