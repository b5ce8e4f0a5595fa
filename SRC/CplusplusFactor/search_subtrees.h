// The host's search of light subtrees. One thread takes each, so that its fronts stay in cache.
#pragma once

#include "CplusplusFactor/search_levels.h"

namespace arborlu::detail {

template <class T>
SearchFront<T> unsearched_front(const Tree& tree, Index f, Index candidates, bool roots_finish) {
  return {.a = nullptr,
          .labels = 0,
          .id = f,
          .size = candidates + tree.updates(f),
          .candidates = candidates,
          .eliminated = 0,
          .live = candidates,
          .sweep_start = 0,
          .sweeps = 0,
          .rigour = Rigour::whole_column,
          .must_finish = tree.parent[f] == none && (roots_finish || tree.updates(f) == 0),
          .done = false};
}

// It also keeps the fronts that wait for their parents, which then come from the subtrees and from the levels
// alike.
template <class T>
class SubtreeSearch {
 public:
  SubtreeSearch(Backend<T>& backend, const Tree& tree, SearchLevels& levels,
                const AssembleForSearch<T>& assemble, Thresholds thresholds)
      : backend_(backend), tree_(tree), levels_(levels), assemble_(assemble), thresholds_(thresholds) {}
  ~SubtreeSearch() { backend_.device().account(-bytes_); }
  SubtreeSearch(const SubtreeSearch&) = delete;
  SubtreeSearch& operator=(const SubtreeSearch&) = delete;

  bool run();  // Returns false if the delays made the fronts grow too much.

  // What the next level is assembled from.
  SearchLevel<T> waiting() { return {waiting_.data(), levels_.outcome.labels.data()}; }

  // Takes a level that has been recorded in place of its children.
  void pass_level(std::span<const SearchFront<T>> level);

 private:
  class Worker;

  Backend<T>& backend_;
  const Tree& tree_;
  SearchLevels& levels_;
  AssembleForSearch<T> assemble_;
  Thresholds thresholds_;
  std::atomic<Count> added_area_ = 0;
  Array<SearchFront<T>> waiting_;
  std::vector<Array<T>>
      rests_;  // What the subtrees' roots did not eliminate. They come first among the waiting.
  Count bytes_ = 0;
};

}  // namespace arborlu::detail
