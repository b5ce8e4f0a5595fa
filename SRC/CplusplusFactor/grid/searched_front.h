// A shared front during the search: its layout and its candidates, whatever the scalar type.
//
// It has the rows and columns of search_front.h. Whole columns are dealt to the group's ranks by their
// position, so that a column can be tested, and rows exchanged, without a word between ranks. Columns never
// change their rank.
#pragma once

#include "CplusplusFactor/grid/extend_add.h"
#include "CplusplusFactor/grid/local_part.h"
#include "CplusplusFactor/search.h"

namespace arborlu::detail {

class SearchedFront {
 public:
  struct Slot {
    Label label;
    Index place;  // Of its column, among those of the rank that has it.
    bool tried;   // In this sweep.
  };

  // The outcome has the records of all its children. `below` gives those that are shared and that this rank
  // has a part of.
  SearchedFront(const MappedTree& mapped, const SharedFront& front, int rank, const SearchOutcome& outcome,
                const std::function<const SearchedFront&(Index)>& below, Index tile);

  int owner(const Slot& slot) const { return group.first + slot.label.column % group.size(); }

  // Lists the next candidates to try, at most one panel, counted from the first that is left. None if the
  // front is done.
  void next_trial(std::vector<Index>& trial);

  Group group;
  Index size, candidates, eliminated = 0;
  Index held = 0, spent = 0;  // This rank's columns, and how many at their start are no longer needed.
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
