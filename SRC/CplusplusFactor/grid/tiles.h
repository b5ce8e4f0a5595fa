// The tiles of a shared front.
#pragma once

#include "CplusplusFactor/grid/tree_share.h"

namespace arborlu::detail {

// The ranges of tile widths. GEMM is far from its peak below them, and gains nothing above them.
constexpr Range cpu_tiles{96, 256}, gpu_tiles{256, 1024};

// Rows and columns are cut into tiles at the same places. The tiles are distributed block-cyclically: tile
// (i, j) lies in row i and column j of the group, modulo its shape.
struct SharedFront {
  // The front must outlive this. A `tile` above 0, which only tests give, makes tiles of twice that width.
  SharedFront(const TopFront& front, bool gpu, Index tile);

  Group group;
  std::vector<Index> cuts;  // Where each tile begins, and the last ends. No tile splits a 2 x 2 pivot.
  Index pivot_tiles;
  const PivotKind* kinds;  // The kinds of its pivots, or null if all are single.

  Index tiles() const { return length(cuts) - 1; }
  Index width(Index tile) const { return cuts[tile + 1] - cuts[tile]; }
  Index tile_of(Index line) const;
  int owner(Index row_tile, Index column_tile) const {
    return group.at(row_tile % group.rows, column_tile % group.columns);
  }
  int diagonal_owner(Index tile) const { return owner(tile, tile); }
};

// A rank's tree, with its top fronts cut into tiles.
struct TiledTree {
  TiledTree(std::shared_ptr<const Tree> own, bool gpu, Index tile);

  int owner(Index front, Index row, Index column) const;  // An EntryOwner.

  std::shared_ptr<const Tree> tree;
  std::vector<SharedFront> top;
};

}  // namespace arborlu::detail
