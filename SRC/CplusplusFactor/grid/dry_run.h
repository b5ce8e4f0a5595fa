// What each rank of a grid would need for its factors, found in one process.
#pragma once

#include "CplusplusFactor/backend.h"
#include "arborlu_grid.h"

namespace arborlu::detail {

// The block of a rank if the rows are divided evenly, as the dry run assumes.
inline Range even_block(Index order, int rank, int ranks) {
  return {static_cast<Index>(Count{order} * rank / ranks),
          static_cast<Index>(Count{order} * (rank + 1) / ranks)};
}

struct DryRun {
  arborlu_grid shape;
  Index tile;
  Symmetry symmetry;
  Index columns;           // Of one pass of a solve.
  Count matrix_bytes;      // What all ranks together hold for A and for the vectors of its checks.
  Count copied_row_bytes;  // Of each row of x, which a product copies to put the ghosts after it.
};

struct Prediction {
  arborlu_share share;
  double host_bytes;  // See arborlu_predict_memory.
};

// The tree and the pattern are whole.
template <class T>
Array<Prediction> predict_ranks(Backend<T>& backend, const Tree& tree, const Pattern& a,
                                const DryRun& request);

}  // namespace arborlu::detail
