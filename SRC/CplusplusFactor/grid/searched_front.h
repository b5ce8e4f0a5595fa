// A shared front during the search: its layout and its candidates, whatever the scalar type.
//
// Its rows and columns are those of search_front.h. Whole columns are distributed cyclically, by position,
// over the group's ranks, so testing a column and exchanging rows need no messages. A column never moves to
// another rank.
#pragma once

#include "CplusplusFactor/grid/entry_placement.h"
#include "CplusplusFactor/grid/extend_add.h"
#include "CplusplusFactor/search.h"

namespace arborlu::detail {

// What the search of a top front left to its parent. Labels on a grid are positions of the whole tree.
struct Delays {
  Index eliminated = 0;
  std::vector<Label> labels{};
};

inline int column_owner(const Group& group, Index position) { return group.first + position % group.size(); }

class SearchedFront {
 public:
  struct Slot {
    Label label;
    Index place;  // The index of its column among this rank's columns, or none if another rank has it.
    bool tried;   // Whether it has been tried in this sweep.
  };

  // Of top front t, whose children must have their delays. `below` returns a child that this rank shares.
  SearchedFront(const TreeShare& share, Index t, const PlacedEntries& placed, int rank,
                const std::vector<Delays>& delays, const std::function<const SearchedFront&(Index)>& below,
                Index tile);

  int owner(const Slot& slot) const { return column_owner(group, slot.label.column); }

  // Lists at most one panel of candidates to try next, counted from the first that is not eliminated. The
  // list is empty if the front is done.
  void next_trial(std::vector<Index>& trial);

  Group group;
  Index size, candidates, eliminated = 0;
  // How many columns this rank has, and how many of the first are no longer needed.
  Index held = 0, spent = 0;
  Rigour rigour = Rigour::whole_column;
  std::vector<Slot> slots;  // By row.

  Lists lists;
  EntryList entries{};
  ExtendAdd children;

 private:
  bool next_sweep();

  bool must_finish_;
  Index sweeps_ = 0, sweep_start_ = 0;
};

}  // namespace arborlu::detail
