// Perfect matching of rows to columns at the least total cost.
#pragma once

#include <limits>

#include "sparse/pattern.h"

namespace arborlu::detail {

constexpr int no_edge = std::numeric_limits<int>::max();
constexpr Index auction_order = 20000;  // Below it the exact phases are quick by themselves.

struct Matching {
  Array<Index> entries;  // The place of each row's entry.
  // cost - row_duals[i] - column_duals[j] is never negative, and is 0 on the matching.
  // From `auction_order` rows on, it may be 1 there: the total is then within 1 a row of the least.
  Array<Count> row_duals, column_duals;
  Index unmatched_row = none, unmatched_column = none;  // Set, with all else empty, if there is no matching.
};

// Each entry's cost is no_edge or at least 0. The more rows and columns have an entry of cost 0, the quicker.
// The diagonal is tried first among entries of equal cost.
Matching match(const Pattern& a, Array<int> costs);

}  // namespace arborlu::detail
