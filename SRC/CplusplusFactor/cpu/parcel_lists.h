// Writes the lists of one parcel, once its fronts have been chosen.
#pragma once

#include <bit>

#include "CplusplusFactor/cpu/parcel.h"

namespace arborlu::detail::cpu {

using RowSet = std::uint64_t;  // A bit for each row of one column of a front.

constexpr Index most_listed_rows = 64;

inline RowSet row_bit(Index row) { return RowSet{1} << row; }
inline RowSet rows_from(Index row) { return row < most_listed_rows ? ~RowSet{0} << row : 0; }

template <class Visit>
void for_each_row(RowSet rows, Visit visit) {
  for (; rows != 0; rows &= rows - 1) visit(std::countr_zero(rows));
}

// Which entries of the small fronts can be nonzero. Those of a symmetric front are given for both triangles.
class FrontPatterns {
 public:
  FrontPatterns(const Plan& plan, Index largest);  // The most rows of a small front.

  const Plan& plan() const { return plan_; }
  Index place_of(Index id) const { return place_[id]; }  // In the schedule.
  bool is_small(const Front& front) const { return front.size <= largest_; }
  const Index* map(int side) const { return maps_[side]; }  // The assembly's, for rows or for columns.

  // The number of pivots, 1 or 2, that are eliminated together from this position on.
  Index step_at(Index position) const {
    return !plan_.tree->kinds.empty() && plan_.tree->kinds[position] == PivotKind::pair_first ? 2 : 1;
  }

  // Finds the pattern of a small front, whose children must have had their turn.
  void eliminate(const Front& front);

  // Column j of a front, which has at most most_listed_rows rows in its update.
  RowSet update_column(const Front& front, Index j) const {
    return is_small(front) ? columns_[front.list + front.first + front.pivots + j] >> front.pivots
                           : ~rows_from(front.updates());
  }
  const RowSet* columns(const Front& front) const { return &columns_[front.list + front.first]; }
  // The columns of U's row for one pivot.
  RowSet row(const Front& front, Index pivot) const { return rows_[front.first + pivot]; }

 private:
  const Plan& plan_;
  Index largest_;
  std::array<const Index*, 2> maps_;
  Array<Index> place_;
  Array<RowSet> columns_, rows_;
};

// Lists one parcel after another, in the same scratch space.
class Lister {
 public:
  explicit Lister(const FrontPatterns& patterns);

  // The fronts are given by their places in the schedule, which ascend. No front between them is a child of
  // one.
  Parcel list(const std::vector<Index>& fronts);

 private:
  using Local = Parcel::Local;

  struct Member {
    const Front* front;
    Index parent;  // Among the members, or none.
    Index rows;    // Where its rows start in lines_.
    Index places;  // Where its entries start in places_.
  };
  // A single pivot or a pair.
  struct Step {
    Index member, row, width;
  };

  // Where in the work array the entries of a member's column end up, and the lines of its rows or columns.
  Local* places(const Member& m, Index column) { return &places_[m.places + column * m.front->size]; }
  Local* lines(const Member& m, int side) { return lines_[side].data() + m.rows; }
  RowSet stored_rows(Index column) const { return rows_from(symmetric_ ? column : 0); }
  RowSet reach(Step step, int side) const;
  Index member_of(Index id) const;
  const Inboxes& inboxes(int side) const;

  void describe_members(const std::vector<Index>& fronts);
  void follow_rows(const Member& member);
  void sort_into_waves();
  void list_entries(Step step, int side);
  void follow_update(const Member& member);
  void list_inputs(const Member& member);
  void list_outputs(const Member& member);
  void list_products(Step step);
  void list_waves();

  const FrontPatterns& patterns_;
  const Plan& plan_;
  bool symmetric_;
  int sides_;
  Index first_front_ = 0;
  std::vector<Index> member_at_;  // For each place in the schedule from first_front_ on.
  std::vector<Member> members_;
  std::array<Array<Local>, 2> lines_;
  Array<Local> places_;
  std::vector<Index> waves_;  // By line.
  // The steps, and the same sorted by their wave, with single pivots before pairs.
  std::vector<Step> steps_, sorted_;
  std::vector<Index> sorted_ends_;
  Parcel parcel_{};
};

// Where the factors of a small front end in the arena.
inline Count factors_end(const Front& front, bool symmetric) {
  return symmetric ? front.lower + Count{front.ld} * front.pivots
                   : front.upper + Count{front.update_ld} * front.pivots;
}

}  // namespace arborlu::detail::cpu
