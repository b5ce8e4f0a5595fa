// A matrix whose kept unknowns, block 2, are not eliminated. The others are the interior, block 1. On a grid
// each rank has its own rows of both, and the calls that need more are collective.
#pragma once

#include <memory>

#include "CplusplusFactor/grid/mapping.h"
#include "analysis/analysis.h"
#include "matrix/own_rows.h"

namespace arborlu::detail {

struct Partition {
  std::shared_ptr<const Canonical> whole;
  std::shared_ptr<const Halo> halo;  // Of the whole, in one process too.
  Array<Index> interior;             // Of the rows that are here, ascending.
  Array<Index> kept;                 // In the caller's order.
  Array<Index>
      number;  // For each column that is here, its place in the interior, or ~k for the k-th kept one.

  // The kept unknowns are distinct. Throws if one is outside the matrix. A whole matrix comes with no halo.
  Partition(std::shared_ptr<const Canonical> matrix, std::shared_ptr<const Halo> own_halo,
            Array<Index> kept_unknowns, int base);

  // A11, whose map takes its entries from the caller's values of the whole.
  OwnRows interior_matrix() const;

  Index number_of(Index unknown) const;
  Index interior_unknown(Index place) const;  // The reverse.

  // An order of all unknowns, without the kept ones and in the interior's numbers.
  Array<Index> interior_order(std::span<const Index> order) const;

  // A tree of A11 with the rows and columns of block 2 added, as positions that are not eliminated. The
  // result is in the numbers of the whole, and its last front is its only root and has every kept unknown.
  Tree bordered(const Tree& tree, const MappingRequest& mapping) const;

  // The interior's scaling, with the kept rows and columns scaled so that A21 and A12 have entries up to 1.
  Scaling bordered(const Scaling& scaling, Magnitudes magnitudes) const;

 private:
  // An entry of A12 or A21, with the numbers of its row and its column.
  struct BorderEntry {
    Index row, column;
  };
  Tree bordered(const Tree& tree, const Array<BorderEntry>& entries) const;

  Array<std::pair<Index, Index>>
      sorted_;  // The kept unknowns, ascending, with their places in the caller's order.
};

}  // namespace arborlu::detail
