// What a back end tells the planner about its kernels.
#pragma once

#include <limits>
#include <vector>

#include "base/index.h"

namespace arborlu::detail {

struct TileShape {
  Index rows, columns;
};

struct Tuning {
  static constexpr Index unlimited = std::numeric_limits<Index>::max();

  std::vector<Index> fused_sizes;  // Ascending limits of the size classes of the fused kernel.

  // A subtree is one run if no front of it is larger than subtree_size, and its work is below subtree_share
  // of the whole or below subtree_floor flops. In a small tree the share is larger.
  Index subtree_size = 0;
  double subtree_share = 0, subtree_floor = 0;
  Index workers = 1;  // How many threads take those runs, or how many tasks a GPU runs at once.

  Index block = 0;                 // Pivots in one step of a batched front.
  Index dense_pivots = unlimited;  // A front with this many pivots gets calls of its own.
  Index wide_pivots = unlimited;   // A front with this many pivots takes steps of dense_block.
  Index dense_block = 0;           // The pivots in one step of such a front.

  // If warp_front is positive, the back end takes lists of tasks, and fronts of up to that many rows take a
  // warp each. Levels with at most band_fronts of those share a band, as long as that enlarges the arena by
  // no more than the share band_slack or by band_floor scalars.
  Index warp_front = 0, band_fronts = 0;
  double band_slack = 0;
  Count band_floor = 0;
  bool chains_jobs = false;  // The jobs of a band can overlap within one stream. See JobStart.

  bool has_tasks() const { return warp_front > 0; }

  bool is_dense(Index pivots) const { return pivots >= dense_pivots; }

  // Fronts above the subtrees are scheduled in this many groups, one after another, which saves workspace.
  Index groups = 1;

  // If this is positive, the factors spill to host memory, and a group has about this many factor entries.
  double spill_group = 0;
  // Each level's factors are compressed before the next level starts. They leave the arena as spilled ones
  // do, but need no host memory.
  bool compresses = false;

  TileShape gemm_tile{};
  // The largest product that a rank of a grid computes between two polls of its messages.
  TileShape shared_product{1 << 30, 2048};
  Index trsm_rows = 0;     // The rows in one tile of a panel.
  Index search_whole = 0;  // The largest front that one team searches without the batched kernels.
};

}  // namespace arborlu::detail
