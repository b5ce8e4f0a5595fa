// A batch whose members are divided among the ranks of a grid.
#pragma once

#include "comm/grid.h"
#include "solver/batch.h"

namespace arborlu::detail {

// Collective, as are the result's phases. Rank 0 gives all the members, values and right-hand sides, and gets
// the solutions. Every rank gets all the reports, and the statistics of the whole. The grid, the options and
// the statistics must outlive the result.
std::unique_ptr<BatchSolver> divide_batch(Grid& grid, arborlu_scalar scalar, const BatchInput& input,
                                          const Options& options, Statistics& statistics);

}  // namespace arborlu::detail
