// A solver for tests that run in one process and, with --mpi, on a grid. There rank 0 gives and gets all
// arrays, and shares what it got, so that every rank makes the same checks.
#pragma once

#include <functional>

#include "api/dense.h"
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {

// One of a call's dense arguments.
class Argument {
 public:
  Argument(const Values& values, int rows, arborlu_scalar scalar);
  const arborlu_dense* operator&() const { return &dense_; }
  Values result();

 private:
  arborlu_scalar scalar_;
  Bytes bytes_;
  arborlu_dense dense_;
};

struct Members {
  std::vector<arborlu_status> statuses;
  std::vector<double> errors;
};

class Subject : public CheckedSolver {
 public:
  Subject(arborlu_scalar scalar, arborlu_device device);

  Argument argument(const Values& values, int rows) const { return {values, rows, scalar}; }
  Solution solve(const Values& b, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const;
  testing::AssertionResult solves(const Values& b, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const {
    return accepts(solve(b, operation), b, operation);
  }
  Members members() const;

  // What a backward stable method may lose on a well conditioned problem.
  double accuracy() const { return is_single_scalar(scalar) ? 3e-3 : 1e-10; }

  const arborlu_scalar scalar;
};

struct Named {
  std::string name;
  System a;
};

// Well conditioned matrices of each symmetry and each way through the analysis.
std::vector<Named> regular_matrices();

// Calls check for each scalar type and precision of the factors, on a solver that has seen nothing yet. Every
// other one sends small fronts down the large paths.
void for_each_subject(arborlu_device device, const std::function<void(Subject&)>& check);

Values identity_values(int n);
double largest(const Values& values);

}  // namespace arborlu::test
