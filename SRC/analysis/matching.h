// Perfect matching of rows to columns at the least total cost.
#pragma once

#include "analysis/bids.h"

namespace arborlu::detail {

constexpr Index auction_order = 20000;  // Below this order, an exact matching is quick enough.

struct Matching {
  Array<EntryIndex> entries;  // The place of each row's entry.
  // cost - row_duals[i] - column_duals[j] is never negative, and is 0 on the matching.
  // From `auction_order` rows on, it may be 1 there: the total is then within 1 a row of the least.
  Array<Count> row_duals, column_duals;
  Index unmatched_row = none, unmatched_column = none;  // Set, with all else empty, if there is no matching.
};

// The diagonal is tried first among entries of equal cost.
Matching match(const Pattern& a, Costs costs, const AuctionStart& start = {});

// Finds nearly the same duals in time that is linear in the entries, by leaving out the last few rows, which
// would take the longest. Those rows then get any entries that complete the matching, which may displace
// others, so the matching is not the cheapest and the duals say nothing of it.
Matching match_most(const Pattern& a, Costs costs, const AuctionStart& start = {});

}  // namespace arborlu::detail
