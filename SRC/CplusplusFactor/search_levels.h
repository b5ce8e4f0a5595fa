// The host's bookkeeping for a search: the tree's fronts by depth, with the sizes that the delays give them.
#pragma once

#include <array>

#include "CplusplusFactor/factorization.h"
#include "base/parallel.h"

namespace arborlu::detail {

constexpr double growth_slack = 1e5;  // Growth by this many entries is never worth another ordering.

// What each front of the searched tree did with its candidates. The first `eliminated` became its pivots, in
// that order, and the others went to its parent.
struct SearchOutcome {
  struct Record {
    Count labels;
    Index candidates, eliminated;

    Index delayed() const { return candidates - eliminated; }
  };
  Array<Record> fronts;
  Array<Label> labels;
  bool is_complete = true;  // Otherwise the upper fronts took their candidates as they came, unsearched.
};

class SearchLevels {
 public:
  // A tiny front gets a small team. A whole front is factored entirely by its team. The others are factored a
  // panel at a time, with batched TRSM and GEMM in between.
  enum Class { tiny, whole, in_panels, classes };
  static constexpr Index tiny_front = 32;  // One warp's worth of rows.

  // The storage that a set of fronts needs.
  struct Sizes {
    Count fronts = 0, labels = 0, scalars = 0;

    void add(Index candidates, Index size) {
      ++fronts;
      labels += candidates;
      scalars += Count{size} * (size + 1);
    }
  };

  // The tree and its assembly must outlive this. Unless `roots_finish` is set, every root is in the last
  // level.
  SearchLevels(const Tree& tree, const Assembly& assembly, const Tuning& tuning, const SearchRequest& request,
               bool roots_finish);

  // The light fronts are in no level. Each range is whole subtrees, which one thread searches beforehand.
  const std::vector<Range>& subtrees() const { return subtrees_; }
  bool is_light(Index f) const { return f != none && is_light_[f]; }
  int storage_of(Index f) const { return depth_[f] % 2; }
  double spare_area() const { return area_limit_ - area_; }  // What delays may still add to all the fronts.
  void record_subtrees();                                    // Once the outcome has them.

  Index candidates_of(Index f) const;  // Its children must have been searched.
  double share_done() const { return work_done_ / whole_work_; }

  // Levels alternate between two storages, and the first level takes storage 0. This is the most that a
  // storage must hold if nothing is delayed, and if all is skipped that may be.
  Sizes peak_sizes(int storage) const { return peak_[storage]; }

  // Goes to the deepest level that is left, and sizes its fronts. Returns false after the roots.
  bool ascend();

  // Estimates the final factors as if this level eliminated all its candidates.
  bool within_growth() const { return entries_ + pending_ <= entry_limit_ && area_ <= area_limit_; }

  const Sizes& sizes() const { return sizes_; }
  Range places(Class c) const { return {class_start_[c], class_start_[c + 1]}; }

  // Calls describe(front, size, before) for each front of the level. The level is stored class by class, and
  // `before` is the storage of the fronts that precede this one.
  template <class Describe>
  void for_fronts(Describe describe) {
    parallel_ranges(length(ids_), piece, [&](Count begin, Count end) {
      std::array<Sizes, classes> next = pieces_[begin / piece].sizes;
      for (const Index f : ids_.subspan(begin, end - begin)) {
        const Index candidates = outcome.fronts[f].candidates, size = candidates + tree_.updates(f);
        Sizes& before = next[class_of(size)];
        outcome.fronts[f].labels = first_label_ + before.labels;
        // Until record() is called, this holds the front's index in the level.
        outcome.fronts[f].eliminated = static_cast<Index>(before.fronts);
        describe(f, size, before);
        before.add(candidates, size);
      }
    });
  }

  Label* level_labels() { return outcome.labels.data() + first_label_; }
  void record(const Index* eliminated);  // Takes the pivot counts, in the order of the level's storage.

  SearchOutcome outcome;

 private:
  static constexpr Count piece = 1024;

  // One thread's sums over a piece of a level. ascend() then turns the sizes into offsets, by a prefix sum.
  struct Piece {
    std::array<Sizes, classes> sizes;
    double entries = 0, pending = 0, area = 0;
  };
  // What some fronts have done. The last two count only the fronts that stand for the upper ones.
  struct Tally {
    double entries = 0, area = 0, work = 0, upper_work = 0;
    Count upper_pivots = 0, sampled = 0, exchanges = 0;
  };

  Class class_of(Index size) const {
    return size > most_whole_ ? in_panels : size > tiny_front ? whole : tiny;
  }
  bool is_upper(Index f) const;
  void weigh_subtrees(const Tuning& tuning, bool roots_finish);
  void sort_into_levels();
  Piece measure(std::span<const Index> ids);
  void count(Index f, Tally& tally) const;
  void take(std::span<const Tally> tallies);
  void keep_order(Index f);

  const Tree& tree_;
  const Assembly& assembly_;
  Index most_whole_;
  bool may_skip_;
  Array<double> work_;  // Of each front's subtree.
  std::vector<bool> is_light_;
  std::vector<Range> subtrees_;
  Array<Index> depth_, depth_start_, by_depth_, skipped_;
  double whole_work_ = 0, work_done_ = 0;
  double upper_work_ = 0;  // These two are of the upper fronts that are still to come.
  Count upper_pivots_ = 0;
  std::array<Sizes, 2> peak_{};
  double entries_ = 0, pending_ = 0, area_ = 0, entry_limit_ = 0, area_limit_ = 0;

  // These describe the current level.
  std::span<const Index> ids_;
  std::vector<Piece> pieces_;
  std::array<Index, classes + 1> class_start_{};
  Sizes sizes_;
  Count first_label_ = 0;
};

}  // namespace arborlu::detail
