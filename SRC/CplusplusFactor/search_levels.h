// The host's account of a search: the tree's fronts by depth, with the sizes that the delays give them.
#pragma once

#include <array>

#include "CplusplusFactor/factorization.h"
#include "base/parallel.h"

namespace arborlu::detail {

constexpr double growth_slack = 1e5;  // Entries that are too few to be worth another ordering.

// What each front of the searched tree did with its candidates. The first `eliminated` became its pivots, in
// that order, and the others went to its parent.
struct SearchOutcome {
  struct Record {
    Count labels;
    Index candidates, eliminated;
  };
  Array<Record> fronts;
  Array<Label> labels;
};

class SearchLevels {
 public:
  // Fronts get small teams, are finished by their teams, or take their panels in rounds.
  enum Class { tiny, whole, in_panels, classes };
  static constexpr Index tiny_front = 32;  // One warp's worth of rows.

  // What some fronts need.
  struct Room {
    Count fronts = 0, labels = 0, scalars = 0;

    void add(Index candidates, Index size) {
      ++fronts;
      labels += candidates;
      scalars += Count{size} * (size + 1);
    }
  };

  SearchLevels(const Tree& tree, std::shared_ptr<const Assembly> assembly, Index most_whole, double growth);

  const Assembly& assembly() const { return *assembly_; }

  // The most that every other level needs without delays. The deepest counts as the first.
  Room most_room(int turn) const { return most_[turn]; }

  // Goes to the deepest level that is left, and sizes its fronts. False after the roots.
  bool ascend();

  // Estimates the final factors as if this level eliminated all its candidates.
  bool within_growth() const { return entries_ + pending_ <= entry_limit_ && area_ <= area_limit_; }

  const Room& room() const { return room_; }
  Range places(Class c) const { return {class_start_[c], class_start_[c + 1]}; }

  // Calls describe(front, size, before) for each front of the level, where `before` is what those in earlier
  // places need.
  template <class Describe>
  void for_fronts(Describe describe) {
    parallel_ranges(length(ids_), piece, [&](Count begin, Count end) {
      std::array<Room, classes> next = pieces_[begin / piece].rooms;
      for (const Index f : ids_.subspan(begin, end - begin)) {
        const Index candidates = outcome.fronts[f].candidates, size = candidates + tree_.updates(f);
        Room& before = next[class_of(size)];
        outcome.fronts[f].labels = first_label_ + before.labels;
        outcome.fronts[f].eliminated = static_cast<Index>(before.fronts);  // Its place, until it is recorded.
        describe(f, size, before);
        before.add(candidates, size);
      }
    });
  }

  Label* level_labels() { return outcome.labels.data() + first_label_; }
  void record(const Index* eliminated);  // By place.

  SearchOutcome outcome;

 private:
  static constexpr Count piece = 1024;

  // The sums of one piece of a level. Its rooms then become those of all fronts in earlier places.
  struct Piece {
    std::array<Room, classes> rooms;
    double entries = 0, pending = 0, area = 0;
  };

  Class class_of(Index size) const {
    return size > most_whole_ ? in_panels : size > tiny_front ? whole : tiny;
  }
  Piece measure(std::span<const Index> ids);

  const Tree& tree_;
  std::shared_ptr<const Assembly> assembly_;
  Index most_whole_;
  Array<Index> depth_start_, by_depth_;
  std::array<Room, 2> most_{};
  double entries_ = 0, pending_ = 0, area_ = 0, entry_limit_ = 0, area_limit_ = 0;

  // Of the present level:
  std::span<const Index> ids_;
  std::vector<Piece> pieces_;
  std::array<Index, classes + 1> class_start_{};
  Room room_;
  Count first_label_ = 0;
};

}  // namespace arborlu::detail
