// One rank's plan: that of its subtrees, and its tiles of the fronts that it shares.
#pragma once

#include "CplusplusFactor/grid/entry_placement.h"
#include "CplusplusFactor/grid/extend_add.h"
#include "CplusplusFactor/grid/tiles.h"

namespace arborlu::detail {

// A rank's rows, or its columns, of a shared front.
struct Axis {
  int parts, mine;
  std::vector<Index> before;  // For each tile, how many of this rank's lines lie in earlier tiles.
  Count update_list = none;   // Lists the shared position of each of this rank's lines after the pivots.

  bool has(Index tile) const { return tile % parts == mine; }
  Index count() const { return before.back(); }
  Index after(Index tile) const { return count() - before[tile + 1]; }
  // This rank's first tile at or after the given one.
  Index next(Index tile) const { return tile + (mine - tile % parts + parts) % parts; }
};

// One rank's part of a shared front, with offsets into the arena. The front is assembled and updated in
// `strips`. Each step moves its diagonal tile and its panels from there to their final places, where each is
// contiguous and can be sent without packing:
//
//     [ diagonal | top  (width x columns) ]
//     [ left (rows x width) ]                      A symmetric front has no top panels.
struct FrontPart {
  // One column of tiles. In a symmetric front it starts at the diagonal tile.
  struct Strip {
    Count offset;
    Index ld, top;
  };
  struct Step {
    Count diagonal, left, top;
  };
  struct Span {
    Count offset = 0, size = 0;
  };

  const SharedFront* front;
  Index position;  // The index of its first pivot among the shared positions.
  Index block;     // The most pivots of one operation.
  Axis rows, columns;
  ExtendAdd children;
  EntryList entries{};

  std::vector<Strip> strips{};  // By tile.
  std::vector<Step> steps{};
  Span pivot_strips{}, update_strips{}, factors{}, slices{}, buffers{};
  Count spilled = none;  // The offset of its factors in host memory, or none if they stay in the arena.

  // These are offsets of buffers. Even and odd steps use different halves of each pair, because one step's
  // panels are in transit while the previous step's are applied.
  std::array<Count, 2> left_copy{}, top_copy{}, outgoing_top{};
  Count diagonal_copy = 0, scaled_left = 0;

  static Index leading_dimension(Index rows) { return round_up(std::max(rows, 1), 4); }
};

// The widths that every rank's kernels can take. See Backend::factor_diagonal.
struct Blocking {
  Index tile, block, dense_block;
};

struct RankPlan {
  // The tree must outlive this, but the entries need not. If `spill_limit` (in scalars) is positive,
  // the factors of the shared fronts spill to host memory. Those of the subtrees spill too, if their arena
  // exceeds the limit and spilling brings it within the limit.
  RankPlan(const TiledTree& tiled, const PlacedEntries& entries, Symmetry symmetry, int rank,
           const Tuning& tuning, const Blocking& blocking, Count spill_limit = 0);

  Index shared_positions() const { return local.tree->positions() - local.tree->eliminated(); }

  // The plan of the subtrees. Its arena also holds the shared fronts, mostly in storage that the subtrees'
  // updates have left.
  Plan local;

  // A subtree's root that has a shared parent.
  struct Root {
    Index front;  // Its index in the local plan.
    Count row_list, column_list;
  };
  std::vector<Root> roots;
  std::vector<FrontPart> shared;
  // Brings the update of the whole tree's root to rank 0, as a square matrix. Only a Schur border leaves one.
  std::optional<ExtendAdd> complement;
  Lists lists;
  Count pivots = 0;  // Where the shared positions' diagonal lies, followed by their subdiagonal.
  Count factor_size = 0;
  Count subtree_arena = 0;  // The arena that the subtrees alone would need.
};

}  // namespace arborlu::detail
