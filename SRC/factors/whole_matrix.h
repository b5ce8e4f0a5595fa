// The whole of a system's matrix, for the calls that rank 0 answers alone. On a grid these are collective,
// and the other ranks get nothing.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

template <class T>
struct WholeMatrix {
  explicit WholeMatrix(System<T>& system);

  std::shared_ptr<const Canonical> matrix;
  Array<T> values;    // Of the canonical entries.
  Scaling scaling{};  // Without its transversal.
};

// The caller's entries, in the numbers of the whole: those that this rank gave, and on rank 0 those of all
// the ranks, block by block.
template <class T>
Triplets own_triplets(const DeviceMatrix<T>& a);
Triplets gather_triplets(const Triplets& own, const Halo& halo);

}  // namespace arborlu::detail
