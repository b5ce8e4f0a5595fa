// One task of a sweep over compressed factors, for `Width` columns of the work arrays.
#pragma once

#include "CplusplusFactor/lowrank/team.h"

namespace arborlu::detail::lowrank {

// The memory of one team.
template <class T, Index Side, Index Width>
struct SweepSpace {
  T own[Side * Width], known[Side * Width], between[Side * Width];
};

template <class Team, class T, Index Side, Index Width>
class StripSweeper {
 public:
  ARBORLU_HD StripSweeper(const Step<T>& step, Index task, Index first_column,
                          SweepSpace<T, Side, Width>& space)
      : step_(step),
        sweep_(step.sweep),
        task_(step.tasks[task]),
        front_(step.sweep.fronts[task_.front]),
        cut_(step.cuts[task_.front]),
        rows_(cut_.rows(front_, task_.strip)),
        column_(first_column),
        space_(space) {}

  ARBORLU_HD void run() {
    const bool has_pivots = task_.strip < cut_.pivot_strips,
               is_first = step_.forward && task_.sources.begin == 0;
    for_panel(rows_, space_.own, [&](Index i, Index c, T& value) {
      value = (has_pivots ? sweep_.pivot_row(front_, i)[c] : T(0)) +
              (is_first ? sweep_.received(front_, i, c) : T(0));
    });
    Team::sync();
    for (Index source = task_.sources.begin; source < task_.sources.end; ++source) subtract(source);
    if (has_pivots && (step_.forward ? task_.sources.end : task_.sources.begin - 1) == task_.strip) solve();
    for_panel(rows_, space_.own, [&](Index i, Index c, T& value) {
      (has_pivots ? sweep_.pivot_row(front_, i) : sweep_.outgoing_row(front_, i - front_.pivots))[c] = value;
    });
  }

 private:
  // Calls body(row of the front, column of the work arrays, entry of the panel).
  template <class Body>
  ARBORLU_HD void for_panel(Range rows, T* panel, Body body) const {
    Team::each(0, rows.size() * Width, [&](Index k) {
      body(rows.begin + k / Width, column_ + k % Width, panel[k / Width + k % Width * Side]);
    });
  }

  ARBORLU_HD StoredTile<T> tile(Index i, Index k) const { return step_.tiles[cut_.tile(i, k, sweep_.upper)]; }

  // Going backward, each tile is transposed.
  ARBORLU_HD void subtract(Index source) {
    const bool forward = step_.forward;
    const StoredTile<T> stored = forward ? tile(task_.strip, source) : tile(source, task_.strip);
    if (stored.rank == 0) return;
    const Range known = cut_.rows(front_, source);
    for_panel(known, space_.known, [&](Index j, Index c, T& value) {
      value =
          (j < front_.pivots ? sweep_.pivot_row(front_, j) : sweep_.known_row(front_, j - front_.pivots))[c];
    });
    const Strided<T> x{stored.values, 1, stored.rows};
    Strided<T> a = forward ? x : x.transposed();
    const bool is_dense = stored.rank == none;
    if (!is_dense) {
      const Strided<T> y{stored.values + stored.rows * stored.rank, 1, stored.columns};
      T* const between = space_.between;
      negative_product<Team, Side, Width>(stored.rank, known.size(), (forward ? y : x).transposed(),
                                          space_.known, between);
      for_panel({0, stored.rank}, between, [](Index, Index, T& value) { value = -value; });
      a = forward ? x : y;
    }
    Team::sync();
    Team::template subtract<Side, Width>(rows_.size(), is_dense ? known.size() : stored.rank, a,
                                         is_dense ? space_.known : space_.between, space_.own);
    Team::sync();
  }

  // Short triangles take turns with products, whose long side is always the contiguous one.
  ARBORLU_HD void solve() {
    const Index n = rows_.size();
    const bool forward = step_.forward, by_rows = sweep_.upper == forward;
    const Strided<T> t{tile(task_.strip, task_.strip).values, by_rows ? n : 1, by_rows ? 1 : n};
    const auto subtract = [&](Range rows, Range columns) {
      if (rows.size() == 0 || columns.size() == 0) return;
      Team::template subtract<Side, Width>(rows.size(), columns.size(), t.from(rows.begin, columns.begin),
                                           space_.own + columns.begin, space_.own + rows.begin);
      Team::sync();
    };
    for (Index done = 0; done < n; done += short_triangle) {
      const Index size = std::min(Index{short_triangle}, n - done), begin = forward ? done : n - done - size;
      const Range now{begin, begin + size}, above{0, now.begin}, below{now.end, n};
      if (by_rows) subtract(now, forward ? above : below);
      Team::template substitute<Side, Width>(size, t.from(begin, begin), !sweep_.upper, forward,
                                             space_.own + begin);
      Team::sync();
      if (!by_rows) subtract(forward ? below : above, now);
    }
  }

  const Step<T>& step_;
  const Sweep<T>& sweep_;
  const Task task_;
  const Front& front_;
  const Cut cut_;
  const Range rows_;
  const Index column_;
  SweepSpace<T, Side, Width>& space_;
};

}  // namespace arborlu::detail::lowrank
