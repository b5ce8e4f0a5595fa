// A solve with one set of factors: refinement, GMRES, and the verdict on the result.
#pragma once

#include "solver/inverse.h"
#include "solver/judgement.h"

namespace arborlu::detail {

struct Verdict {
  arborlu_status status = ARBORLU_SUCCESS;  // Or singular, inaccurate, or invalid input if b is not finite.
  Index column = 0;                         // The first with that status.
  double backward_error = 0, normwise_error = 0;  // Of the worst columns.
  double first_error = 0;  // The backward error of the factors alone, in the first column.
  double residual = 0;  // As a share of b, once scaled: the largest of the singular columns, or else of all.
  Count refinements = 0, gmres_iterations = 0;
  double refinement_seconds = 0;
};

template <class T>
class CheckedSolve {
 public:
  Count bytes_needed(Index order, Index columns) const;

  // For at most most_columns. x must not overlap b, and is always written.
  Verdict run(Inverse<T>& inverse, arborlu_operation operation, Columns<const T> b, Columns<T> x,
              Index columns, bool with_gmres);

 private:
  Buffer<T> residual_, trial_;
};

}  // namespace arborlu::detail
