// What the passes over all of A's entries find, where a GPU has made them before the analysis.
#pragma once

#include "analysis/bids.h"
#include "analysis/equilibration.h"

namespace arborlu::detail {

constexpr int weak_exponent = -7;  // An equilibrated diagonal entry below about 0.01 is a doubtful pivot.

struct Diagonal {
  Array<EntryIndex> entries;  // no_entry for a zero.
  Count zero = 0, weak = 0;   // The zeros are among the weak ones.

  // Up to one doubtful pivot in 20 is cheaper to delay than to rescale.
  static bool is_weak(Count weak, Index order) { return 20 * weak > order; }
  bool is_weak() const { return is_weak(weak, length(entries)); }
};

struct ScalingStart {
  Shifts shifts;  // Of the equilibration.
  Diagonal diagonal;
  AuctionStart auction;  // On the equilibrated matrix.
};

struct Survey {
  bool symmetric_pattern;
  Array<Index> leaders;  // Of the twins of a symmetric pattern. Empty if they are not known.
  ScalingStart scaling;
};

}  // namespace arborlu::detail
