#include "analysis/auction.h"

#include "analysis/matching.h"
#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count work_per_entry = 32;  // Well above what an auction that is getting somewhere takes.
constexpr Index lookahead = 8;        // Bids between asking for a row's memory and using it.
constexpr int flat_ceiling = 32;      // Reaches free columns about this many entries away.

class Auction {
 public:
  Auction(const Pattern& a, const Array<int>& costs) : a_(a), costs_(costs), lots_(cheap_diagonal(a, costs)) {
    for (const int cost : costs) ceiling_ = std::max(ceiling_, cost == no_edge ? 0 : 2 * cost);
    flat_ = ceiling_ == 0;
    if (flat_) ceiling_ = flat_ceiling;
    for (Index i = 0; i < a.order(); ++i)
      if (lots_[i].owner == none) bidders_.push_back(i);
  }

  Array<Lot> run() && {
    while (!bidders_.empty() && work_ < work_per_entry * a_.entries()) round();
    if (flat_)
      for (Lot& lot : lots_) lot.price = 0;
    return std::move(lots_);
  }

 private:
  // Returns the row that must bid next in place of i, if any.
  Index bid(Index i) {
    Count best = no_edge;  // Twice the cost plus price, and 1 more for a column that is held.
    Index wanted = none;
    for (Count e = a_.start[i]; e < a_.start[i + 1]; ++e) {
      const Lot lot = lots_[a_.index[e]];
      const Count total = 2 * (Count{costs_[e]} + lot.price) + static_cast<Count>(lot.owner != none);
      wanted = total < best ? a_.index[e] : wanted;
      best = std::min(best, total);
    }
    work_ += a_.start[i + 1] - a_.start[i];
    if (wanted == none) return none;
    Lot& lot = lots_[wanted];
    if (lot.owner != none) {
      if (lot.price >= ceiling_) return none;
      ++lot.price;  // Larger raises save few bids, and spread the scaling needlessly.
    }
    return std::exchange(lot.owner, i);
  }

  // The bidders are known ahead, so their rows, which lie anywhere, are fetched in three stages.
  void round() {
    const Index count = length(bidders_);
    const auto ahead = [&](Index k, Index stages) {
      return bidders_[std::min(k + stages * lookahead, count - 1)];
    };
    Index outbid = 0;
    for (Index k = 0; k < count; ++k) {
      __builtin_prefetch(&a_.start[ahead(k, 3)]);
      __builtin_prefetch(a_.index.data() + a_.start[ahead(k, 2)]);
      __builtin_prefetch(costs_.data() + a_.start[ahead(k, 2)]);
      for (const Index j : a_.row(ahead(k, 1))) __builtin_prefetch(&lots_[j]);
      const Index next = bid(bidders_[k]);
      if (next != none) bidders_[outbid++] = next;
    }
    bidders_.resize(outbid);
  }

  const Pattern& a_;
  const Array<int>& costs_;
  Array<Lot> lots_;
  Array<Index> bidders_;
  int ceiling_ =
      0;       // Higher prices would only measure the length of a path, which the exact search does better.
  bool flat_;  // All costs are 0, so prices only steer the bidders to free columns, and can then be dropped.
  Count work_ = 0;
};

}  // namespace

Array<Lot> cheap_diagonal(const Pattern& a, const Array<int>& costs) {
  Array<Lot> lots(a.order());
  parallel_for(a.order(), row_grain, [&](Index i) {
    const Count diagonal = a.find(i, i);
    lots[i] = {0, diagonal != none && costs[diagonal] == 0 ? i : none};
  });
  return lots;
}

Array<Lot> auction(const Pattern& a, const Array<int>& costs) { return Auction(a, costs).run(); }

}  // namespace arborlu::detail
