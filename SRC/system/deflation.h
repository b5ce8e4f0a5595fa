// Takes the null vectors that rounding has put there out of the solutions of singular systems.
//
// A tiny pivot turns the least share of b outside the range into a large null vector in x. That x passes the
// check. But an iteration around the solver gets its rounding errors back in the next b, and runs away.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

// One column of one member, whose solve is a success.
struct SolvedCell {
  Count place;
  Index member;
  Errors* errors;
  bool may_be_huge;  // The fixed pivots have not kept null vectors out of x.
};

// Whether x may have a needless null vector, or its residual gathered in the rows of fixed pivots.
template <class T>
bool is_polluted(System<T>& system, const Rules& rules, const SolvedCell& cell);

// Replaces x and the errors of each cell, which come in order, where a cleaner x passes the check too.
template <class T>
void deflate(System<T>& system, const Rules& rules, const Equations<T>& equations,
             std::vector<SolvedCell> cells);

}  // namespace arborlu::detail
