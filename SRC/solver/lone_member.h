// A member of a batch that the forest could not serve, with a solver of its own.
#pragma once

#include "solver/members.h"
#include "solver/solver.h"

namespace arborlu::detail {

// How the members of a batch were given.
struct Declaration {
  arborlu_scalar scalar;
  arborlu_symmetry symmetry;
  int base;
};

// Analyses a member with its canonical values, which are in host memory. The solver has the batch's options,
// but factors in full precision, and takes a GPU only for a member that is large enough.
std::unique_ptr<Solver> make_lone_solver(const Member& member, const void* values, Declaration declaration,
                                         const Options& options);

}  // namespace arborlu::detail
