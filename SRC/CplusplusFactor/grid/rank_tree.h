// The tree along which one rank's data spread to others, or their sums come to it.
#pragma once

#include <algorithm>

#include "CplusplusFactor/grid/mapping.h"

namespace arborlu::detail {

// The place of a rank among some, or none.
inline int index_in(Ranks ranks, int rank) {
  const int offset = rank - ranks.first;
  return offset >= 0 && offset % ranks.step == 0 && offset / ranks.step < ranks.count ? offset / ranks.step
                                                                                      : none;
}

// The ranks are numbered cyclically from the root. Number 1 has the next step of the algorithm, so it hangs
// directly from the root and has nothing to pass on. No rank has more than two children:
//
//            0
//          /   \ .
//         1     2
//             /   \ .
//            3     4
//           / \   / \ .
//          5   6 7   8
class RankTree {
 public:
  static constexpr int most_children = 2;

  // The root need not be one of the ranks, but `rank` must be, unless it is the root.
  RankTree(int root, Ranks ranks, int rank) : ranks_(ranks), root_(root) {
    const bool outside = index_in(ranks, root) == none;
    nodes_ = ranks.count + (outside ? 1 : 0);
    origin_ = outside ? root / ranks.step % ranks.count : index_in(ranks, root);
    if (rank != root) own_ = (index_in(ranks, rank) - origin_ + ranks.count - 1) % ranks.count + 1;
  }

  // This differs among the roots in one row or column of a group, for the same ranks.
  int origin() const { return origin_; }
  int parent() const { return rank_of(own_ <= 2 ? 0 : (own_ + 1) / 2); }
  int child_count() const { return own_ == 1 ? 0 : std::clamp(nodes_ - first_child(), 0, most_children); }
  int child(int k) const { return rank_of(first_child() + k); }

 private:
  int first_child() const { return std::max(2 * own_ - 1, 1); }
  int rank_of(int node) const {
    return node == 0 ? root_ : ranks_.first + (origin_ + node) % ranks_.count * ranks_.step;
  }

  Ranks ranks_;
  int root_, nodes_, origin_, own_ = 0;
};

}  // namespace arborlu::detail
