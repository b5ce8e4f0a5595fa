// The primal-dual method in phases. An entry is tight where its duals add up to its cost. A sweep augments
// along disjoint paths of tight entries (Pothen and Fan), and one shortest-path search from all free rows at
// once moves the duals to make more paths tight. Each visits an entry at most once, so a plateau of equal
// costs or a dense row is paid for once a phase, where a search for each row would pay for it once a path.
#include "analysis/matching.h"

#include <map>
#include <optional>
#include <vector>

#include "analysis/auction.h"
#include "sparse/grouping.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

constexpr Count unreached = std::numeric_limits<Count>::max();
constexpr Count fruitful_share = 8;  // A sweep that matches one in this many free rows is repeated.
// If so many sweeps leave a quarter of the rows free, the rows want the same columns, and an auction is
// quicker.
constexpr Index trial_sweeps = 16;

// The work of an auction, in passes over the matrix.
constexpr double thorough_passes = 48;  // Application matrices take up to about 30.
constexpr double completing_passes = 0.5;

class Matcher {
 public:
  // An owner keeps its lot if its cost plus price is within `slack` of the least in its row. That cost is
  // then lowered by the difference.
  Matcher(const Pattern& a, Costs& costs, const Array<Lot>& lots, Count slack)
      : a_(a), costs_(costs), rows_(a.order()), columns_(a.order()) {
    parallel_for(a.order(), light_grain, [&](Index j) {
      columns_[j] = {-lots[j].price, unreached, none, 0};
    });
    parallel_for(a.order(), grain_of(a), [&](Index i) { start_row(i, lots, slack); });
    free_ = indices_where(a.order(), [&](Index i) { return rows_[i].entry == none; });
  }

  // Only the chosen rows are to be matched. No other may hold a lot.
  template <class Chosen>
  Matcher&& for_rows(Chosen chosen) && {
    std::erase_if(free_, [&](Index i) { return !chosen(i); });
    return std::move(*this);
  }

  // Returns nothing if `may_give_up` is set and the first sweeps make too little progress.
  std::optional<Matching> run(bool may_give_up) {
    while (!free_.empty()) {
      if (may_give_up && sweep_ == trial_sweeps && length(free_) > a_.order() / 4) return std::nullopt;
      const Count before = length(free_);
      sweep();
      const bool fruitful = (before - length(free_)) * fruitful_share >= before;
      if (!fruitful && !move_duals()) return failure();
    }
    const Index n = a_.order();
    Matching result{Array<EntryIndex>(n), Array<Count>(n), Array<Count>(n)};
    parallel_for(n, light_grain, [&](Index i) {
      result.entries[i] = static_cast<EntryIndex>(rows_[i].entry);
      result.row_duals[i] = rows_[i].dual;
      result.column_duals[i] = columns_[i].dual;
    });
    return result;
  }

 private:
  struct Row {
    Count dual, entry;
  };
  struct Column {
    Count dual, distance;
    Index row, sweep;  // The row matched to it, and the last sweep that passed through it.
  };
  struct Step {
    Index row, left;  // The number of the row's entries that are not yet tried.
    Count entry;      // The one last taken.
  };

  // The auction may leave a slack on the entry that a row owns. Lowering its cost by that makes it tight.
  void start_row(Index i, const Array<Lot>& lots, Count slack) {
    Row row{no_edge, none};
    for (Count e = a_.start[i]; e < a_.start[i + 1]; ++e) {
      const Lot lot = lots[a_.index[e]];
      row.dual = std::min(row.dual, Count{costs_[e]} + lot.price);
      if (lot.owner == i) row.entry = e;
    }
    rows_[i] = {row.dual, none};
    if (row.entry == none) return;
    const Index j = a_.index[row.entry];
    const Count tight = row.dual - lots[j].price;
    if (costs_[row.entry] > tight + slack) return;
    costs_[row.entry] = static_cast<std::int16_t>(tight);
    rows_[i] = row;
    columns_[j].row = i;
  }

  bool is_tight(Index i, Count e) const {
    return costs_[e] != no_edge && costs_[e] == rows_[i].dual + columns_[a_.index[e]].dual;
  }

  // Puts row i on the path. True if it has a tight entry in a free column, which ends the path.
  bool enter(Index i) {
    const Count begin = a_.start[i], end = a_.start[i + 1];
    for (Count e = begin; e < end; ++e)
      if (columns_[a_.index[e]].row == none && is_tight(i, e)) {
        path_.push_back({i, 0, e});
        return true;
      }
    path_.push_back({i, length(a_.row(i)), direction() > 0 ? begin - 1 : end});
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
  Costs& costs_;
  Array<Row> rows_;
  Array<Column> columns_;
  Array<Index> free_;  // Rows not yet matched.
  std::vector<Step> path_;
  Index sweep_ = 0;
};

// A matching of all the rows, or of most, from one of the rows that have a zero on the diagonal. Those form
// cycles, and paths that lead from a row to the row of its column's number until one has a diagonal entry. A
// path is cut into pairs that take each other's columns, which a symmetric pattern always allows.
Array<EntryIndex> close_paths(const Pattern& a, const Costs& costs, Array<EntryIndex> entries) {
  const Index n = a.order();
  const auto edge = [&](Index i, Index j) {
    const Count e = a.find(i, j);
    return e == none || costs[e] == no_edge ? no_entry : static_cast<EntryIndex>(e);
  };
  Array<Index> taken = filled(n, 0);
  parallel_for(n, light_grain, [&](Index i) {
    if (entries[i] != no_entry) taken[a.index[entries[i]]] = 1;
  });
  parallel_for(n, row_grain, [&](Index first) {
    if (taken[first] != 0) return;
    for (Index i = first; i != none;) {
      if (entries[i] == no_entry) {
        entries[i] = edge(i, i);
        return;
      }
      const Index j = a.index[entries[i]];
      const EntryIndex next = std::exchange(entries[j], edge(j, i));
      i = next == no_entry ? none : a.index[next];
    }
  });
  return entries;
}

Array<Lot> first_lots(const Pattern& a, const Costs& costs, const AuctionStart& start) {
  return start.lots.empty() ? cheap_diagonal(a, costs) : copy_of(start.lots);
}

Count held_lots(const Array<Lot>& lots) {
  return sum_over(length(lots), light_grain, [&](Index j) { return lots[j].owner != none; });
}

// Each of the chosen rows takes its first free column. In a mesh that is numbered line by line, this leaves
// hardly any row over, whereas an auction leaves some far from each other.
template <class Chosen>
Array<Lot> first_come(const Pattern& a, const Costs& costs, Chosen chosen) {
  Array<Lot> lots = filled(a.order(), Lot{0, none});
  for (Index i = 0; i < a.order(); ++i) {
    Count e = a.start[i];
    while (chosen(i) && e < a.start[i + 1] && (costs[e] == no_edge || lots[a.index[e]].owner != none)) ++e;
    if (chosen(i) && e < a.start[i + 1]) lots[a.index[e]].owner = i;
  }
  return lots;
}

// Any matching of all the rows, without duals, starting from the lots' owners. All costs are 0 or no_edge.
// The last rows of a square matrix must search far for the last free columns, whereas the rows with a zero on
// the diagonal have columns to spare. So those are matched first.
Matching complete(const Pattern& a, Costs& costs, Array<Lot> lots) {
  const Index n = a.order();
  const Array<Lot> diagonal = cheap_diagonal(a, costs);
  const auto lacks_diagonal = [&](Index i) { return i != none && diagonal[i].owner == none; };
  parallel_for(n, light_grain, [&](Index j) {
    lots[j] = {0, lacks_diagonal(lots[j].owner) ? lots[j].owner : none};
  });
  // Without diagonal entries in most rows, few columns are to spare after all.
  if (held_lots(diagonal) < n / 4)
    if (Array<Lot> other = first_come(a, costs, lacks_diagonal); held_lots(other) > held_lots(lots))
      lots = std::move(other);
  if (held_lots(lots) == n) {
    Matching whole{Array<EntryIndex>(n), {}, {}};
    parallel_for(n, row_grain, [&](Index j) {
      whole.entries[lots[j].owner] = static_cast<EntryIndex>(a.find(lots[j].owner, j));
    });
    return whole;
  }
  if (Matching some = *Matcher(a, costs, lots, 0).for_rows(lacks_diagonal).run(false);
      some.unmatched_row == none) {
    some.entries = close_paths(a, costs, std::move(some.entries));
    if (first_where(n, light_grain, [&](Index i) { return some.entries[i] == no_entry; }) == none)
      return some;
    parallel_for(n, light_grain, [&](Index j) { lots[j].owner = none; });
    parallel_for(n, light_grain, [&](Index i) {
      if (some.entries[i] != no_entry) lots[a.index[some.entries[i]]].owner = i;
    });
  }
  return *Matcher(a, costs, auction(a, costs, std::move(lots), {.passes = completing_passes}), 0).run(false);
}

}  // namespace

Matching match(const Pattern& a, Costs costs, const AuctionStart& start) {
  const bool exact = a.order() < auction_order;
  if (exact)
    if (auto matching = Matcher(a, costs, cheap_diagonal(a, costs), 0).run(true)) return std::move(*matching);
  const Array<Lot> lots =
      auction(a, costs, first_lots(a, costs, start), {.passes = thorough_passes - start.passes});
  return *Matcher(a, costs, lots, exact ? 0 : 1).run(false);
}

Matching match_most(const Pattern& a, Costs costs, const AuctionStart& start) {
  const Index n = a.order();
  Array<Lot> lots = auction(a, costs, first_lots(a, costs, start),
                            {.passes = brief_passes - start.passes, .rows_left = n / spared_share});
  Matching result{{}, Array<Count>(n), Array<Count>(n)};
  parallel_for(n, grain_of(a), [&](Index i) {
    int least = no_edge;
    for (Count e = a.start[i], end = a.start[i + 1]; e < end; ++e)
      least = std::min(least, costs[e] + lots[a.index[e]].price);
    result.row_duals[i] = least;
    result.column_duals[i] = -lots[i].price;
  });

  // Any entries will do for the remaining rows. Most find a free column nearby.
  parallel_for(a.entries(), light_grain,
               [&](Count e) { costs[e] = costs[e] == no_edge ? no_edge : std::int16_t{0}; });
  Matching whole = complete(a, costs, std::move(lots));
  if (whole.unmatched_row != none) return whole;
  result.entries = std::move(whole.entries);
  return result;
}

}  // namespace arborlu::detail
