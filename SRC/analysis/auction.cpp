// A row without a column bids for the one whose cost plus price is least, and outbids its owner if it has
// one.
#include "analysis/auction.h"

#include <cstdint>

#include "base/scramble.h"
#include "sparse/grouping.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

constexpr Index lookahead = 8;         // Bids between asking for a row's memory and using it.
constexpr std::size_t short_row = 12;  // The processor overlaps the fetches of a longer row by itself.
constexpr Count piece_entries = 8192;  // What one thread reads at a time.
constexpr Count shared_entries = 4 * piece_entries;  // A smaller round does not pay for waking the threads.
constexpr Count least_winners = 8;  // Unless one simultaneous bid in this many wins, the rows take turns.

constexpr int step_ratio = 4;       // From one step of the prices to the next finer one.
constexpr double step_passes = 16;  // The work allowed for each step.

// In a band, an outbid row is near the one that outbid it. So once no more than one row in `sparse_share` is
// bidding, a window of them takes many turns while its part of the matrix is in the cache. That is quicker
// than rounds on all threads, each of which would fetch the rows anew.
constexpr Index window = 128, turns = 48, sparse_share = 4;

bool is_banded(const Pattern& a) {
  constexpr Index samples = 64, narrow_share = 16;
  return a.order() > 0 && samples / narrow_share >= sum_over(samples, [&](Index k) {
                            const auto row = a.row(static_cast<Index>(scramble(k) % a.order()));
                            return !row.empty() && row.back() - row.front() > a.order() / narrow_share;
                          });
}

class Auction {
 public:
  Auction(const Pattern& a, const Costs& costs, Array<Lot> lots)
      : a_(a),
        costs_(costs),
        lots_(std::move(lots)),
        offers_(filled<Count>(a.order(), 0)),
        bidding_{
            a.start.data(), a.index.data(), costs.data(), lots_.data(),
            largest_of(std::ssize(costs), 0, [&](Count e) { return costs[e] == no_edge ? 0 : costs[e]; })} {
    Array<std::uint8_t> owns = filled<std::uint8_t>(a.order(), 0);
    parallel_for(a.order(), light_grain, [&](Index j) {
      if (lots_[j].owner != none) owns[lots_[j].owner] = 1;
    });
    bidders_ = indices_where(a.order(), [&](Index i) { return owns[i] == 0; });
  }

  Array<Lot> run(AuctionLimits limits) && {
    bid_until({std::min(war_passes, limits.passes), limits.rows_left});
    const bool war = bidding_.largest_cost > 0 && length(bidders_) > a_.order() / war_share;
    if (war) settle_price_war();
    bid_until({limits.passes + (war ? step_passes : -war_passes), limits.rows_left});
    // Where all costs are 0, the prices only steered the bidders to free columns.
    if (bidding_.largest_cost == 0)
      parallel_for(a_.order(), light_grain, [&](Index j) { lots_[j].price = 0; });
    return std::move(lots_);
  }

 private:
  // The bidders are known ahead, so their rows, which lie anywhere, are fetched in stages.
  // Unless it is inlined early, GCC drops the call as one that has no effect.
  [[gnu::always_inline]] void prefetch(Count k, Count end) const {
    if (k + 3 * lookahead >= end) return;
    __builtin_prefetch(&a_.start[bidders_[k + 3 * lookahead]]);
    const Count first = a_.start[bidders_[k + 2 * lookahead]];
    __builtin_prefetch(a_.index.data() + first);
    __builtin_prefetch(costs_.data() + first);
    const auto row = a_.row(bidders_[k + lookahead]);
    if (row.size() > short_row) return;
    for (const Index j : row) __builtin_prefetch(&lots_[j]);
  }

  // Returns the row that must bid next in place of this one, if any.
  Index award(Index i, Bid bid) {
    return bid.column == none ? none : std::exchange(lots_[bid.column], {bid.price, i}).owner;
  }

  // Each row sees the bids before its own. Returns the entries read.
  Count bid_in_turn(Index rounds) {
    const Index width = rounds > 1 ? window : length(bidders_);
    Index left = 0;
    Count work = 0;
    for (Index begin = 0; begin < length(bidders_); begin += width) {
      Index end = begin + std::min(width, length(bidders_) - begin);
      for (Index round = 0; round < rounds; ++round) {
        Index outbid = begin;
        for (Index k = begin; k < end; ++k) {
          prefetch(k, end);
          const Index i = bidders_[k];
          work += length(a_.row(i));
          if (const Index next = award(i, bidding_.best_bid(i)); next != none) bidders_[outbid++] = next;
        }
        end = outbid;
      }
      for (Index k = begin; k < end; ++k) bidders_[left++] = bidders_[k];
    }
    bidders_.resize(left);
    crowded_ = false;
    return work;
  }

  // All rows see the same prices, and the highest offer for each column wins, whichever thread made it.
  Count bid_together(Count grain) {
    const Index count = length(bidders_);
    bids_.resize(count);
    const auto offer = [&](Count k) { return bids_[k].offer(bidders_[k]); };
    std::atomic<Count> work{0};
    parallel_ranges(count, grain, [&](Count begin, Count end) {
      Count read = 0;
      for (Count k = begin; k < end; ++k) {
        prefetch(k, end);
        bids_[k] = bidding_.best_bid(bidders_[k]);
        read += length(a_.row(bidders_[k]));
        if (bids_[k].column != none) __builtin_prefetch(&offers_[bids_[k].column]);
      }
      for (Count k = begin; k < end; ++k)
        if (bids_[k].column != none) raise_to(offers_[bids_[k].column], offer(k));
      work += read;
    });
    const Count winners = sum_over(count, [&](Index k) {
      const bool wins = bids_[k].column == none || offers_[bids_[k].column] == offer(k);
      if (wins) bidders_[k] = award(bidders_[k], bids_[k]);
      return wins;
    });
    Array<Index> left = indices_where(count, [&](Index k) { return bidders_[k] != none; });
    parallel_for(length(left), light_grain, [&](Index k) { left[k] = bidders_[left[k]]; });
    bidders_ = std::move(left);
    crowded_ = winners * least_winners < count;
    return work;
  }

  void bid_until(AuctionLimits limits) {
    const Count grain = divide_up(piece_entries * a_.order(), a_.entries() + 1);
    const Count fewest_together = grain * (shared_entries / piece_entries);
    const bool banded = is_banded(a_);
    Count work = 0;
    while (static_cast<double>(work) < limits.passes * static_cast<double>(a_.entries()) &&
           length(bidders_) > limits.rows_left) {
      const bool local = banded && length(bidders_) < a_.order() / sparse_share;
      const bool together = !crowded_ && length(bidders_) >= fewest_together && !local;
      work += together ? bid_together(grain) : bid_in_turn(local ? turns : 1);
    }
  }

  // Epsilon-scaling: auctions with ever finer steps, each of which starts from the prices of the one before.
  void settle_price_war() {
    for (bidding_.step = bidding_.largest_cost / step_ratio; bidding_.step > 1; release_all()) {
      bid_until({step_passes, a_.order() / 100});
      bidding_.step /= step_ratio;
    }
    bidding_.step = 1;
  }

  void release_all() {
    const int lowest = -largest_of(a_.order(), -no_edge, [&](Index j) { return -lots_[j].price; });
    bidders_.resize(a_.order());
    parallel_for(a_.order(), light_grain, [&](Index i) {
      lots_[i] = {lots_[i].price - lowest, none};
      offers_[i] = 0;
      bidders_[i] = i;
    });
  }

  const Pattern& a_;
  const Costs& costs_;
  Array<Lot> lots_;
  Array<Count> offers_;  // For each column, the highest offer so far: its price, and then its row.
  Bidding bidding_;
  Array<Index> bidders_;
  Array<Bid> bids_;       // Beside the bidders.
  bool crowded_ = false;  // Most bids of the last round were for the same columns.
};

}  // namespace

Array<Lot> cheap_diagonal(const Pattern& a, const Costs& costs) {
  Array<Lot> lots(a.order());
  parallel_for(a.order(), row_grain, [&](Index i) {
    const Count diagonal = a.find(i, i);
    lots[i] = {0, diagonal != none && costs[diagonal] == 0 ? i : none};
  });
  return lots;
}

Array<Lot> auction(const Pattern& a, const Costs& costs, Array<Lot> lots, AuctionLimits limits) {
  return Auction(a, costs, std::move(lots)).run(limits);
}

}  // namespace arborlu::detail
