// Threshold pivoting within one front, written once for a team of threads: a GPU block, or one CPU thread.
//
// A searched front is one square matrix, with both triangles even if it is symmetric:
//
//     [ own pivots | delayed by the children | the tree's update rows ]
//     [<---------- candidates -------------->]
//
// A Team has rank(), size(), sync() and a shared scratch(). It reduces with strongest() and solves with the
// panel's unit triangle with solve_lower(), both of which synchronise. In between, update_column() subtracts
// the panel's products from the rest of a column, and returns the strongest of the calling thread's entries.
// All its threads keep the same scalars and take the same branches.
#pragma once

#include "CplusplusFactor/operations.h"

namespace arborlu::detail {

constexpr Index search_panel = 32;

// A front that has no parent to delay to gives up one demand after another.
enum class Rigour : std::uint8_t { whole_column, candidates_only, negligible_too, none_left };

template <class T>
struct SearchFront {
  T* a;          // size x size, then one more column of scratch.
  Count labels;  // Its offset in the level's labels.
  Index id;      // Its number in the tree.
  Index size, candidates;
  Index eliminated;   // So far.
  Index live;         // Candidates from here on have failed in this sweep.
  Index sweep_start;  // What had been eliminated when it began.
  std::uint8_t sweeps;
  Rigour rigour;
  bool must_finish, done;

  ARBORLU_HD T& operator()(Index row, Index column) const { return a[row + Count{column} * size]; }
};

// What became of a candidate: its row and column, as positions in the searched tree.
struct Label {
  Index row, column;
  PivotKind kind;
};

template <class T>
struct SearchLevel {
  SearchFront<T>* fronts;
  Label* labels;
};

template <class T>
struct SearchScratch {
  T lower[search_panel * search_panel];  // The panel's block of L.
  T upper[search_panel];                 // The top of the column on trial.
};

// The largest entries of a column but for its diagonal.
struct Strongest {
  double candidate;  // Among the candidates' rows,
  Index row;         // and the first row that has it.
  double other;

  ARBORLU_HD void merge(const Strongest& s) {
    if (s.candidate > candidate || (s.candidate == candidate && s.row < row)) {
      candidate = s.candidate;
      row = s.row;
    }
    if (s.other > other) other = s.other;
  }
};

struct Thresholds {
  double pivot;           // A pivot is at least this share of its column's largest entry.
  double null;            // A column with nothing larger is null.
  double diagonal = 0.1;  // A diagonal entry that is this share of the best candidate is preferred to it.
};

// Fills a stripe of a front's columns with the entries of A and the children's updates.
template <class T>
struct AssembleForSearch {
  static constexpr Index stripe = 32;
  const Tile* stripes;  // Null for one team to each front, from `first_front`.
  Index first_front;
  SearchLevel<T> level, below;
  Index* place_in_level;  // For each front of the tree, once it is assembled.
  const Index *first, *child_start, *children, *map;
  const EntryIndex* slot_start;
  const Count* list_start;
  const Place* places;
  const T* values;
  Symmetry symmetry;

  template <class Team>
  ARBORLU_HD void operator()(Team& team, Index task) const {
    const Index place = stripes ? stripes[task].op : first_front + task;
    const SearchFront<T> f = level.fronts[place];
    const Index begin = stripes ? stripes[task].number * stripe : 0;
    const Index end = stripes && begin + stripe < f.size ? begin + stripe : f.size;
    const Index own = first[f.id + 1] - first[f.id];
    const auto shifted = [&](Index i) { return i < own ? i : i + f.candidates - own; };
    const auto mine = [&](Index column) { return column >= begin && column < end; };

    if (begin == 0 && team.rank() == 0) place_in_level[f.id] = place;
    for (Count e = Count{begin} * f.size + team.rank(); e < Count{end} * f.size; e += team.size()) f.a[e] = 0;
    for (Index i = begin + team.rank(); i < end && i < own; i += team.size())
      level.labels[f.labels + i] = {first[f.id] + i, first[f.id] + i, PivotKind::single};
    team.sync();
    for (EntryIndex slot = slot_start[f.id] + team.rank(); slot < slot_start[f.id + 1]; slot += team.size()) {
      const Index row = shifted(places[slot].row), column = shifted(places[slot].column);
      if (mine(column)) f(row, column) = values[slot];
      if (is_symmetric(symmetry) && row != column && mine(row))
        f(column, row) = conjugate_if(is_hermitian(symmetry), values[slot]);
    }
    Index delayed_start = own;
    for (Index c = child_start[f.id]; c < child_start[f.id + 1]; ++c) {
      team.sync();
      const SearchFront<T> child = below.fronts[place_in_level[children[c]]];
      const Index* child_map = map + list_start[child.id];
      const auto target = [&](Index i) {
        return i < child.candidates ? delayed_start + i - child.eliminated
                                    : shifted(child_map[i - child.candidates]);
      };
      for (Index j = child.eliminated; j < child.size; ++j) {
        const Index column = target(j);
        if (!mine(column)) continue;
        if (j < child.candidates && team.rank() == 0)
          level.labels[f.labels + column] = below.labels[child.labels + j];
        T* const to = &f(0, column);
        const T* const from = &child(0, j);
        Index i = child.eliminated + team.rank();
        for (; i < child.candidates; i += team.size()) to[delayed_start + i - child.eliminated] += from[i];
        for (; i < child.size; i += team.size()) to[shifted(child_map[i - child.candidates])] += from[i];
      }
      delayed_start += child.candidates - child.eliminated;
    }
  }
};

// Chooses and eliminates up to one panel of pivots. It is left-looking, so a column that fails is left as it
// was. The front may hold its first `columns` columns only, and then the scratch column follows those.
template <class T, class Team>
class PanelSearch {
 public:
  ARBORLU_HD PanelSearch(Team& team, SearchFront<T>& front, Label* labels, Thresholds thresholds,
                         bool symmetric, Index columns)
      : team_(team),
        f_(front),
        labels_(labels),
        thresholds_(thresholds),
        symmetric_(symmetric),
        begin_(front.eliminated),
        k_(front.eliminated),
        columns_(columns),
        column_(&front(0, columns)) {}

  ARBORLU_HD void run() {
    while (!f_.done && !cut_short_ && k_ - begin_ + (symmetric_ ? 2 : 1) <= search_panel) {
      if (k_ >= f_.live)
        next_sweep();
      else if (!(symmetric_ ? try_symmetric() : try_general()))
        swap_both(k_, --f_.live);
    }
    f_.done = f_.done || k_ == f_.candidates;
  }

 private:
  static constexpr int most_sweeps = 3;  // More would seldom save a delay.

  struct Trial {
    double diagonal, candidate, largest;
    Index row;
  };

  ARBORLU_HD void next_sweep() {
    const bool progress = k_ > f_.sweep_start;
    f_.live = f_.candidates;
    f_.sweep_start = k_;
    if (!f_.must_finish) {
      f_.done = !progress || ++f_.sweeps == most_sweeps;
    } else if (!progress) {
      f_.rigour = static_cast<Rigour>(static_cast<int>(f_.rigour) + 1);
    }
    if (f_.rigour == Rigour::none_left) {
      for (Index i = k_ + team_.rank(); i < f_.candidates; i += team_.size())
        labels_[i].kind = PivotKind::null;
      k_ = f_.candidates;
    }
    f_.done = f_.done || k_ == f_.candidates;
  }

  // Leaves column c, with the panel's pivots applied, in column_.
  ARBORLU_HD Trial load(Index c) {
    T* upper = team_.scratch().upper;
    team_.sync();
    team_.solve_lower(k_ - begin_, team_.scratch().lower, &f_(begin_, c), upper);
    const Strongest strongest = team_.strongest(team_.update_column(f_, {begin_, k_}, c, upper, column_));
    const bool whole = f_.rigour == Rigour::whole_column && strongest.other > strongest.candidate;
    return {magnitude(column_[c]), strongest.candidate, whole ? strongest.other : strongest.candidate,
            strongest.row};
  }

  ARBORLU_HD bool is_null(const Trial& t) const {
    const double floor = f_.rigour == Rigour::negligible_too ? 0 : thresholds_.null;
    return !(t.diagonal > floor || t.largest > floor);
  }
  ARBORLU_HD bool passes(double pivot, const Trial& t) const {
    return pivot > 0 && pivot >= thresholds_.pivot * t.largest && !is_null(t);
  }
  ARBORLU_HD bool has_good_diagonal(const Trial& t) const {
    return t.diagonal >= thresholds_.diagonal * t.candidate && passes(t.diagonal, t);
  }

  ARBORLU_HD bool try_general() {
    const Trial t = load(k_);
    if (is_null(t)) return try_null_row();
    if (has_good_diagonal(t)) return eliminate(k_, single_kind(t));
    return t.candidate > t.diagonal && passes(t.candidate, t) && eliminate(t.row, single_kind(t));
  }

  // A null column is a null pivot where it stands if some candidate's row is null too. Rows can be read only
  // in a whole front, and only while the panel has no multipliers. So after the first sweep, the panel ends
  // to bring them up to date.
  ARBORLU_HD bool try_null_row() {
    if (columns_ < f_.size) return false;
    if (k_ > begin_ + null_pivots_) return cut_short_ = f_.sweeps > 0;
    Strongest found{0, f_.size, 0};
    for (Index i = k_ + team_.rank(); i < f_.candidates && found.candidate == 0; i += team_.size()) {
      Index j = k_;
      while (j < f_.size && magnitude(f_(i, j)) <= thresholds_.null) ++j;
      if (j == f_.size) found = {1, i, 0};
    }
    team_.sync();
    found = team_.strongest(found);
    return found.candidate > 0 && eliminate(found.row, PivotKind::null);
  }

  // A good diagonal here or in the strongest candidate's place, then those two as a pair under Duff and
  // Reid's test, then either diagonal that merely passes.
  ARBORLU_HD bool try_symmetric() {
    const Trial t = load(k_);
    if (is_null(t)) return eliminate(k_, PivotKind::null);
    if (has_good_diagonal(t)) return eliminate(k_, single_kind(t));
    if (t.candidate == 0 || t.row >= columns_) return false;
    const Trial s = load(t.row);
    if (has_good_diagonal(s)) return take_diagonal(t.row);
    const double b = t.candidate, top = t.diagonal / b, bottom = s.diagonal / b;
    const double reach = std::fmax(bottom * t.largest + s.largest, t.largest + top * s.largest);
    if (top * bottom <= 0.5 && thresholds_.pivot * reach <= (1 - top * bottom) * b) {
      swap_both(k_ + 1, t.row);
      load(k_);
      eliminate(k_ + 1, PivotKind::pair_first);
      load(k_);
      return eliminate(k_, PivotKind::pair_second);
    }
    if (passes(t.diagonal, t)) return take_diagonal(k_);
    return passes(s.diagonal, s) && take_diagonal(t.row);
  }

  ARBORLU_HD bool take_diagonal(Index c) {
    swap_both(k_, c);
    return eliminate(k_, single_kind(load(k_)));
  }

  // Only the last front takes a pivot from a column that is negligible.
  ARBORLU_HD PivotKind single_kind(const Trial& t) const {
    return std::fmax(t.diagonal, t.largest) <= thresholds_.null ? PivotKind::null : PivotKind::single;
  }

  // Takes the loaded column k_ with its entry in `row`. The two rows of a pair trade values but not labels:
  // the Schur complement is the same. A null pivot has no multipliers, as it will have none once it is fixed.
  ARBORLU_HD bool eliminate(Index row, PivotKind kind) {
    const T inverse = kind == PivotKind::null ? T(0) : T(1) / column_[row];
    null_pivots_ += kind == PivotKind::null;
    swap_rows(k_, row);
    for (Index i = k_ + 1 + team_.rank(); i < f_.size; i += team_.size()) f_(i, k_) = column_[i] * inverse;
    if (row > k_ && (row - k_ - 1) % team_.size() == team_.rank()) f_(row, k_) = column_[k_] * inverse;
    for (Index j = begin_ + team_.rank(); j < k_; j += team_.size())
      team_.scratch().lower[k_ - begin_ + (j - begin_) * search_panel] = f_(k_, j);
    if (team_.rank() == 0) {
      labels_[k_].kind = kind;
      if (!symmetric_) exchange(labels_[k_].row, labels_[row].row);
    }
    ++k_;
    team_.sync();
    return true;
  }

  template <class Value>
  ARBORLU_HD static void exchange(Value& a, Value& b) {
    const Value held = a;
    a = b;
    b = held;
  }

  // Earlier panels are not needed again in the candidates' rows and columns.
  ARBORLU_HD void swap_rows(Index a, Index b) {
    if (a == b) return;
    for (Index j = begin_ + team_.rank(); j < columns_; j += team_.size()) exchange(f_(a, j), f_(b, j));
    team_.sync();
  }

  ARBORLU_HD void swap_both(Index a, Index b) {
    if (a == b) return;
    swap_rows(a, b);
    for (Index i = begin_ + team_.rank(); i < f_.size; i += team_.size()) exchange(f_(i, a), f_(i, b));
    if (team_.rank() == 0) exchange(labels_[a], labels_[b]);
    team_.sync();
  }

  Team& team_;
  SearchFront<T>& f_;
  Label* labels_;
  Thresholds thresholds_;
  bool symmetric_;
  Index begin_;
  Index& k_;
  Index columns_;
  T* column_;
  Index null_pivots_ = 0;  // In this panel.
  bool cut_short_ = false;
};

// Searches one panel of each front, and marshals what the batched kernels must then do: one TRSM, two GEMMs
// on the candidates' columns and rows, and when the front is done its Schur update. With no place for
// operations, the team applies each panel itself and finishes the front.
template <class T>
struct SearchPanels {
  SearchLevel<T> level;
  Index first_front;
  Thresholds thresholds;
  bool symmetric;
  Index* outcomes;  // For each front of the level: how many pivots it eliminated, or none until it is done.
  TrsmOp<T>* solves;
  GemmOp<T>*updates, *schur_updates;

  template <class Team>
  ARBORLU_HD void operator()(Team& team, Index task) const {
    SearchFront<T> f = level.fronts[first_front + task];
    Index begin = 0;
    do {
      begin = f.eliminated;
      PanelSearch<T, Team>(team, f, level.labels + f.labels, thresholds, symmetric, f.size).run();
      if (!solves) apply_panel(team, f, begin);
    } while (!solves && !f.done);
    team.sync();
    if (team.rank() != 0) return;
    level.fronts[first_front + task] = f;
    outcomes[first_front + task] = f.done ? f.eliminated : none;
    if (solves) marshal(f, task, begin);
  }

  template <class Team>
  ARBORLU_HD static void apply_panel(Team& team, const SearchFront<T>& f, Index begin) {
    const Index end = f.eliminated, rest = f.size - end;
    for (Index j = end + team.rank(); j < f.size; j += team.size())
      for (Index k = begin; k < end; ++k)
        for (Index i = k + 1; i < end; ++i) f(i, j) = minus_product(f(i, j), f(i, k), f(k, j));
    team.sync();
    for (Index e = team.rank(); e < rest * rest; e += team.size()) {
      const Index i = end + e % rest, j = end + e / rest;
      T sum = f(i, j);
      for (Index k = begin; k < end; ++k) sum = minus_product(sum, f(i, k), f(k, j));
      f(i, j) = sum;
    }
    team.sync();
  }

  ARBORLU_HD void marshal(const SearchFront<T>& f, Index task, Index begin) const {
    const Index end = f.eliminated, p = f.candidates, m = f.size;
    const auto product = [&](Range rows, Range columns, Index from) {
      if (from == end || rows.size() == 0 || columns.size() == 0) return GemmOp<T>{};
      return GemmOp<T>{&f(rows.begin, columns.begin),
                       &f(rows.begin, from),
                       &f(from, columns.begin),
                       rows.size(),
                       columns.size(),
                       end - from,
                       m,
                       m,
                       m,
                       true,
                       false,
                       {}};
    };
    solves[task] = {
        &f(begin, end), &f(begin, begin), nullptr, m - end, end - begin, m, m, 0, Triangle::lower, true};
    updates[2 * task] = product({end, m}, {end, p}, begin);
    updates[2 * task + 1] = product({end, p}, {p, m}, begin);
    schur_updates[task] = product({p, m}, {p, m}, 0);
  }
};

}  // namespace arborlu::detail
