// The symbolic factorization on a grid: the rows of each front, made on the ranks that will factor it.
#pragma once

#include "CplusplusFactor/grid/tree_cutter.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Collective: fills the lists of a part that has only their lengths. `a` has the rank's rows of A, and only
// rank 0 has the cutter.
void list_rows_on_grid(TreePart& part, const Pattern& a, bool symmetric, const TreeCutter* cutter);

}  // namespace arborlu::detail
