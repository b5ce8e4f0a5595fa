// Restarted flexible GMRES, with the factors as the preconditioner on the right.
#pragma once

#include "solver/inverse.h"

namespace arborlu::detail {

// Replaces one column x by the best iterate, by componentwise backward error. Returns the number of
// iterations.
template <class T>
Count improve_by_gmres(Inverse<T>& inverse, arborlu_operation operation, const T* b, T* x);

}  // namespace arborlu::detail
