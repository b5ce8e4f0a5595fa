// A GPU takes its fronts as lists of tasks, one block of threads each. A list has producers before consumers,
// and a task waits only for the values that it needs, so there are no barriers between steps, nor between the
// levels of a band.
//
// An unfused front is cut into strips, the same both ways: one for each step's pivots, and then the update's.
// A task takes one tile from assembly to its final values, so each entry is written once.
#pragma once

#include "plan/front.h"

namespace arborlu::detail {

constexpr Index warps_in_task = 4;

enum class TaskKind : std::uint8_t {
  warps,     // Runs of fronts that a warp each takes.
  run,       // A run of fused fronts.
  diagonal,  // A tile of the batched LU,
  panel,     // of the batched TRSM,
  update,    // or of the batched GEMM that makes the update.
  assembly   // A tile of a dense front, which is only assembled.
};

struct alignas(16) Task {
  Index node;         // Its entry in TaskLists::nodes. The warps of a task take consecutive ones.
  Index front;        // This and the rest describe a tile, except that `rows` also counts the warps' runs.
  Index block;        // The plan's block, which has the marshalled operations.
  Index row, column;  // Of its first entry, in the front.
  Index tile;         // Its number among the plan's tiles of panels, or none in an update.
  std::uint16_t row_strip, column_strip;
  std::uint8_t rows, columns;
  TaskKind kind;
};

// A run or an unfused front. Its counters are the number of its tasks that have stored their part of the
// update, and for each strip the pivots that are done in its rows of L and in its columns of U.
struct Node {
  Range fronts;
  Index counters;
  Index
      awaited;  // The value of the first counter that the parent waits for, or 0 if that is in another list.
};

// A child's update can be read once the counter has reached the count.
struct alignas(8) Signal {
  Index counter, count;
};

// An entry of A as a front takes it. Fronts read A's own values, so there is no scaled copy of them.
struct alignas(8) Spot {
  EntryIndex entry;
  std::int16_t exponent;     // Its scale factor is this power of two.
  std::uint8_t row, column;  // Its place within its tile, or within its fused front.
};

// An unfused front. Only the tiles of its panels have entries of A, so only those are numbered.
struct TiledFront {
  EntryRange slots;
  Index first_strip;  // In TaskLists::strip_starts.
  Index strips, steps;
  Index first_tile;

  ARBORLU_HD Index tiles() const { return steps * (2 * strips - steps); }
  ARBORLU_HD Index tile(Index i, Index j) const {
    return first_tile + (j < steps ? i + j * strips : steps * strips + i + (j - steps) * steps);
  }
};

struct TaskLists {
  struct List {
    Range tasks;
    Index largest;  // The rows of its largest fused front.
  };
  std::vector<List> lists;  // One for each of the plan's jobs.
  Array<Task> tasks;
  Array<Node> nodes;
  Array<Signal> signals;  // For each of the plan's children.
  Index counters = 0;

  // For a child of an unfused front, from Child::cuts on: its first row or column in each strip of the
  // parent, and then its size. The second is empty where it would equal the first.
  Array<Index> row_cuts, column_cuts;

  Array<TiledFront> tiled_fronts;
  Array<Index> strip_starts;  // Each front's are followed by its size.
  Index tiles = 0;
};

}  // namespace arborlu::detail
