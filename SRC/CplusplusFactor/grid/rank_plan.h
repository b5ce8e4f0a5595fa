// One rank's plan: that of its subtrees, and its tiles of the fronts that it shares.
#pragma once

#include "CplusplusFactor/grid/extend_add.h"
#include "CplusplusFactor/grid/local_part.h"

namespace arborlu::detail {

// A rank's rows, or its columns, of a shared front.
struct Axis {
  int parts, mine;
  std::vector<Index> before;  // For each tile, how many of them come earlier.
  Count update_list = none;   // The shared position of each that is beyond the pivots.

  bool has(Index tile) const { return tile % parts == mine; }
  Index count() const { return before.back(); }
  Index after(Index tile) const { return count() - before[tile + 1]; }
  Index next(Index tile) const {
    return tile + (mine - tile % parts + parts) % parts;
  }  // Its first from here on.
};

// Offsets are into the arena. A front is assembled and updated in `strips`. Each step moves its diagonal tile
// and its panels from there to where they stay, each contiguous, so that they can be sent as they lie:
//
//     [ diagonal | top  (width x columns) ]
//     [ left (rows x width) ]                      A symmetric front has no top panels.
struct FrontPart {
  // One column of tiles. That of a symmetric front starts at its diagonal tile.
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
  Index position;  // Of its first pivot, among the shared positions.
  Index block;     // The most pivots of one operation.
  Axis rows, columns;
  ExtendAdd children;
  EntryList entries{};

  std::vector<Strip> strips{};  // By tile.
  std::vector<Step> steps{};
  Span pivot_strips{}, update_strips{}, factors{}, slices{}, buffers{};
  Count spilled = none;  // Where its factors lie in host memory, if they are in the arena only while in use.

  // Among the buffers. Steps take turns with each pair, since one is under way while the last is applied.
  std::array<Count, 2> left_copy{}, top_copy{}, outgoing_top{};
  Count diagonal_copy = 0, scaled_left = 0;

  static Index leading_dimension(Index rows) { return round_up(std::max(rows, 1), 4); }
};

// The widths that every rank's kernels can take. See Backend::factor_diagonal.
struct Blocking {
  Index tile, block, dense_block;
};

struct RankPlan {
  // What is mapped must outlive this, but for A. Given a limit in scalars, the factors of the shared fronts
  // spill to host memory, and those of the subtrees too if their arena exceeds it and can be brought within
  // it.
  RankPlan(const MappedTree& mapped, int rank, const Tuning& tuning, const Blocking& blocking,
           Count spill_limit = 0);

  Index shared_positions() const { return local.tree->positions() - local.tree->eliminated(); }

  LocalPart part;

  // Its arena also holds the shared fronts, mostly where the subtrees' updates have been.
  Plan local;

  // A subtree's root that has a shared parent.
  struct Root {
    Index front;  // In the local plan.
    Count row_list, column_list;
  };
  std::vector<Root> roots;
  std::vector<FrontPart> shared;
  Lists lists;
  Count pivots = 0;  // Where the shared positions' diagonal lies, followed by their subdiagonal.
  Count factor_size = 0;
  Count subtree_arena = 0;  // What the subtrees alone would need.
};

}  // namespace arborlu::detail
