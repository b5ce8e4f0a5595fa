// The order of work: levels of independent batches.
#pragma once

#include "plan/assembly.h"
#include "plan/tuning.h"

namespace arborlu::detail {

enum class BatchKind {
  fused,    // Runs of fronts, each taken from assembly to update by one worker.
  batched,  // Fronts that take their steps together, as lists of tiles.
  dense     // One front that fills the device by itself.
};

struct Batch {
  BatchKind kind;
  Index size_class;  // Of a fused batch: its fronts are within Tuning::fused_sizes[size_class], if there is
                     // one.
  Range runs, fronts;

  // Of the other kinds:
  Range steps{};                                           // The last step is the Schur update.
  Index most_rows = 0, most_children = 0, most_slots = 0;  // That any one front has.
};

// Its batches need only earlier levels. The fused ones come first, smallest class first.
struct Level {
  Range batches, fronts;
};

struct Schedule {
  Array<Index> order;      // The tree's fronts by level, batch and run. Ranges of fronts refer to this order.
  Array<Index> run_start;  // A run is in postorder. Each unfused front is a run by itself.
  std::vector<Batch> batches;
  std::vector<Level> levels;
};

Schedule schedule_fronts(const Tree& tree, const Assembly& assembly, const Tuning& tuning);

}  // namespace arborlu::detail
