// The bid of one row in an auction, on the host or on a GPU.
#pragma once

#include <algorithm>

#include "analysis/edge_costs.h"

namespace arborlu::detail {

// What the auction knows of a column.
struct alignas(8) Lot {
  int price;
  Index owner;  // The row that holds this column, or none.
};

struct Bid {
  Index column;  // none if the row gives up.
  int price;

  // The highest offer for a column wins it. Its price rises with each sale, so later offers are higher still.
  ARBORLU_HD Count offer(Index row) const { return Count{price + 1} << 32 | row; }
};

// Where more than one row in `war_share` is still bidding after `war_passes` over the matrix, the rows all
// want the same few columns, and raising their prices by 1 at a time would take too long.
constexpr double war_passes = 6;
constexpr Index war_share = 4;

// Leaving one row in this many out of a scaling delays no more pivots, and spares the auction its serial end.
constexpr Index spared_share = 200;
constexpr double brief_passes = 24;  // The most that such an auction takes.

// An auction that has begun elsewhere. It has no lots if none has.
struct AuctionStart {
  Array<Lot> lots;
  double passes = 0;
};

struct Bidding {
  // A row gives up when its best column has reached the ceiling, which is this factor times the largest cost.
  // Where all costs are 0, the flat ceiling lets it reach free columns about that many entries away.
  static constexpr int ceiling_factor = 8, flat_ceiling = 32;
  // A bid adds its column's lead over the second best, up to this much. More would spread the scaling
  // needlessly.
  static constexpr int widest_gap = 8;

  const Count* start;
  const Index* index;
  const std::int16_t* costs;
  Lot* lots;
  int largest_cost;
  int step = 1;  // The least rise of a price.

  // Among columns of equal cost plus price, a free one is preferred, and then the one with the least j ^ i.
  // That favours the diagonal, and is the same for (i, j) as for (j, i), so that neighbours tend to choose
  // each other. Preferring the least j would push all rows the same way, and leave long paths to undo.
  ARBORLU_HD Bid best_bid(Index i) const {
    constexpr std::uint32_t held = 1U << 31;
    std::uint64_t best = ~std::uint64_t{0}, second = best;
    for (Count e = start[i], end = start[i + 1]; e < end; ++e) {
      const Lot lot = lots[index[e]];
      const std::uint64_t rank = static_cast<std::uint64_t>(costs[e] + lot.price) << 32 |
                                 (~static_cast<std::uint32_t>(lot.owner) & held) |
                                 static_cast<std::uint32_t>(index[e] ^ i);
      second = std::min(second, std::max(best, rank));
      best = std::min(best, rank);
    }
    if (best >> 32 >= no_edge) return {none, 0};
    const Index j = static_cast<Index>(best & (held - 1)) ^ i;
    const Lot lot = lots[j];
    if (lot.owner == none) return {j, lot.price};
    if (lot.price >=
        (largest_cost == 0 ? flat_ceiling : std::min(ceiling_factor * largest_cost, no_edge / 2)))
      return {none, 0};
    const std::uint64_t gap =
        std::min<std::uint64_t>((second >> 32) - (best >> 32), std::min(largest_cost, int{widest_gap}));
    return {j, lot.price + static_cast<int>(gap) + step};
  }
};

}  // namespace arborlu::detail
