// A solve with one set of factors: refinement, GMRES, and the verdict on the result.
#pragma once

#include "solver/inverse.h"

namespace arborlu::detail {

// The largest componentwise backward error of a success.
template <class T>
constexpr double tolerance = is_single<T> ? 1e-4 : 1e-12;

// Refinement stops here.
template <class T>
constexpr double target_error = 64 * epsilon<T>;

struct Verdict {
  arborlu_status status = ARBORLU_SUCCESS;  // Or singular, inaccurate, or invalid input if b is not finite.
  Index column = 0;                         // The first with that status.
  double backward_error = 0, normwise_error = 0;  // Of the worst columns.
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
