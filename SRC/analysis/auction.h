// Bertsekas's auction: a quick, parallel and nearly optimal matching of rows to columns.
#pragma once

#include "analysis/bids.h"

namespace arborlu::detail {

// Every price is 0, and each row whose diagonal entry costs nothing holds it.
Array<Lot> cheap_diagonal(const Pattern& a, const Costs& costs);

struct AuctionLimits {
  double passes;        // The bids may read the matrix this many times.
  Index rows_left = 0;  // The auction ends when no more rows than this are still bidding.
};

// Goes on from the given owners and prices. Each owner's cost plus price is within 1 of the least in
// its row. Some rows may be left without a column. The result does not depend on the number of threads.
Array<Lot> auction(const Pattern& a, const Costs& costs, Array<Lot> lots, AuctionLimits limits);

}  // namespace arborlu::detail
