// The primal-dual method in phases. An entry is tight where its duals add up to its cost. A sweep augments
// along disjoint paths of tight entries (Pothen and Fan), and one shortest-path search from all free rows at
// once moves the duals to make more paths tight. Each visits an entry at most once, so a plateau of equal
// costs or a dense row is paid for once a phase, where a search for each row would pay for it once a path.
#include "analysis/matching.h"

#include <map>
#include <vector>

#include "analysis/auction.h"
#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count unreached = std::numeric_limits<Count>::max();
constexpr Count fruitful_share = 8;  // A sweep that matches one in this many free rows earns another.

class Matcher {
 public:
  Matcher(const Pattern& a, Array<int> costs)
      : a_(a), costs_(std::move(costs)), rows_(a.order()), columns_(a.order()) {
    const Array<Lot> lots = a.order() >= auction_order ? auction(a, costs_) : cheap_diagonal(a, costs_);
    parallel_for(a.order(), row_grain, [&](Index i) {
      columns_[i] = {-lots[i].price, unreached, lots[i].owner, 0};
      start_row(i, lots);
    });
    for (Index i = 0; i < a.order(); ++i)
      if (rows_[i].entry == none) free_.push_back(i);
  }

  Matching run() {
    while (!free_.empty()) {
      const Count before = length(free_);
      sweep();
      const bool fruitful = (before - length(free_)) * fruitful_share >= before;
      if (!fruitful && !move_duals()) return failure();
    }
    const Index n = a_.order();
    Matching result{Array<Index>(n), Array<Count>(n), Array<Count>(n)};
    parallel_for(n, light_grain, [&](Index i) {
      result.entries[i] = rows_[i].entry;
      result.row_duals[i] = rows_[i].dual;
      result.column_duals[i] = columns_[i].dual;
    });
    return result;
  }

 private:
  struct Row {
    Count dual;
    Index entry;
  };
  struct Column {
    Count dual, distance;
    Index row, sweep;  // The row matched to it, and the last sweep that passed through it.
  };
  struct Step {
    Index row, entry, left;  // The entry last taken out of the row, and the number not yet tried.
  };

  // What the auction left of slack on the row's own entry is taken off that entry's cost.
  void start_row(Index i, const Array<Lot>& lots) {
    Row row{no_edge, none};
    for (Count e = a_.start[i]; e < a_.start[i + 1]; ++e) {
      const Lot lot = lots[a_.index[e]];
      row.dual = std::min(row.dual, Count{costs_[e]} + lot.price);
      if (lot.owner == i) row.entry = static_cast<Index>(e);
    }
    if (row.entry != none) costs_[row.entry] = static_cast<int>(row.dual) - lots[a_.index[row.entry]].price;
    rows_[i] = row;
  }

  bool is_tight(Index i, Count e) const {
    return costs_[e] != no_edge && costs_[e] == rows_[i].dual + columns_[a_.index[e]].dual;
  }

  // Puts row i on the path. True if it has a tight entry in a free column, which ends the path.
  bool enter(Index i) {
    const auto begin = static_cast<Index>(a_.start[i]), end = static_cast<Index>(a_.start[i + 1]);
    for (Index e = begin; e < end; ++e)
      if (columns_[a_.index[e]].row == none && is_tight(i, e)) {
        path_.push_back({i, e, 0});
        return true;
      }
    path_.push_back({i, direction() > 0 ? begin - 1 : end, end - begin});
    return false;
  }

  // Sweeps read the rows in turn from the left and from the right, so that they do not repeat their detours.
  Index direction() const { return sweep_ % 2 == 0 ? 1 : -1; }

  bool augment_from(Index root) {
    path_.clear();
    bool found = enter(root);
    while (!found && !path_.empty()) {
      Step& step = path_.back();
      if (step.left-- == 0) {
        path_.pop_back();
        continue;
      }
      step.entry += direction();
      Column& column = columns_[a_.index[step.entry]];
      if (column.sweep == sweep_ || !is_tight(step.row, step.entry)) continue;
      column.sweep = sweep_;
      found = enter(column.row);
    }
    for (const Step& step : path_) {
      rows_[step.row].entry = step.entry;
      columns_[a_.index[step.entry]].row = step.row;
    }
    return found;
  }

  void sweep() {
    ++sweep_;
    std::erase_if(free_, [&](Index i) { return augment_from(i); });
  }

  // Dijkstra's search from all free rows, until it has reached half as many free columns. False if it finds
  // none.
  bool move_duals() {
    std::map<Count, std::vector<Index>> by_distance;
    std::vector<Index> seen;
    const auto scan = [&](Index i, Count distance) {
      for (Count e = a_.start[i]; e < a_.start[i + 1]; ++e) {
        Column& column = columns_[a_.index[e]];
        const Count through = distance + costs_[e] - rows_[i].dual - column.dual;
        if (costs_[e] == no_edge || through >= column.distance) continue;
        if (column.distance == unreached) seen.push_back(a_.index[e]);
        column.distance = through;
        by_distance[through].push_back(a_.index[e]);
      }
    };
    for (const Index i : free_) scan(i, 0);

    Count ends = 0, radius = 0;
    const Count wanted = divide_up(length(free_), 2);
    for (auto level = by_distance.begin(); level != by_distance.end() && ends < wanted;
         level = by_distance.erase(level))
      for (std::size_t k = 0; k < level->second.size() && ends < wanted; ++k) {
        const Column& column = columns_[level->second[k]];
        if (column.distance != level->first) continue;
        if (column.row != none) {
          scan(column.row, column.distance);
          continue;
        }
        ++ends;
        radius = column.distance;
      }

    for (const Index i : free_) rows_[i].dual += radius;
    for (const Index j : seen) {
      Column& column = columns_[j];
      const Count gain = std::max<Count>(radius - column.distance, 0);
      column.dual -= gain;
      if (column.row != none) rows_[column.row].dual += gain;
      column.distance = unreached;
    }
    return ends > 0;
  }

  Matching failure() const {
    const auto column =
        std::find_if(columns_.begin(), columns_.end(), [](const Column& c) { return c.row == none; });
    return {{}, {}, {}, free_.front(), static_cast<Index>(column - columns_.begin())};
  }

  const Pattern& a_;
  Array<int> costs_;
  Array<Row> rows_;
  Array<Column> columns_;
  std::vector<Index> free_;  // Rows not yet matched.
  std::vector<Step> path_;
  Index sweep_ = 0;
};

}  // namespace

Matching match(const Pattern& a, Array<int> costs) { return Matcher(a, std::move(costs)).run(); }

}  // namespace arborlu::detail
