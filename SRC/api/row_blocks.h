// The blocks of rows that the ranks of a grid give of one system.
#pragma once

#include <optional>

#include "comm/row_blocks.h"
#include "matrix/caller_columns.h"

namespace arborlu::detail {

struct GivenBlock {
  RowBlocks blocks;
  arborlu_matrix matrix;  // With the entries of this rank's block, of which a rank without rows has none.
};

// Collective. Without `rows`, rank 0 gives all, and the matrices of the others are not read. Throws unless
// the ranks agree on the matrix, and their blocks cover each row once.
GivenBlock agree_on_blocks(const Communicator& ranks, const arborlu_matrix& a, std::optional<Extent> rows);

// Collective: the rank's block of one of the caller's arrays. A rank without rows may have given anything.
CallerColumns block_of(const RowBlocks& blocks, const OrderedDense& dense, Count scalar_bytes,
                       const char* name);

}  // namespace arborlu::detail
