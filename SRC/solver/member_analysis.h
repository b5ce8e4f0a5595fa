// The analysis of a batch.
#pragma once

#include "solver/batch.h"
#include "solver/members.h"

namespace arborlu::detail {

// The input's matrices. Throws unless their sizes are within the limits, and they agree in all that the
// members of a batch must share.
std::span<const arborlu_matrix> checked_matrices(const BatchInput& input);

// Lined-up members with their trees, from the input's checked matrices. A fault of a pattern is thrown, with
// its member's number.
template <class T>
Members analyse_members(const BatchInput& input, std::span<const arborlu_matrix> matrices,
                        const Options& options, Statistics& statistics);

}  // namespace arborlu::detail
