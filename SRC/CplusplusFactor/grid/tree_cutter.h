// Cuts a whole tree into the trees of a grid's ranks.
#pragma once

#include "CplusplusFactor/grid/mapping.h"
#include "CplusplusFactor/grid/tree_share.h"

namespace arborlu::detail {

// A rank's tree, with its share still apart.
struct TreePart {
  Tree tree;
  TreeShare share;

  void number_positions(std::shared_ptr<const Halo> halo);  // Fills in what the cutter leaves out.
  Tree join() &&;
};

class TreeCutter {
 public:
  TreeCutter(const Tree& whole, const MappingRequest& request);  // The tree must outlive this.

  const Tree& whole() const { return whole_; }
  const Mapping& mapping() const { return mapping_; }

  // It has lists if the whole tree has.
  TreePart cut(int rank) const;
  // Its top fronts, with neither lists nor positions.
  std::vector<TopFront> top_of(int rank) const;

 private:
  void take_positions(Range positions, TreePart& part) const;
  void take_lists(TreePart& part) const;

  const Tree& whole_;
  Mapping mapping_;
  TreeTotals totals_;
  std::vector<std::vector<Range>> subtrees_;  // For each rank, runs of fronts.
  Array<Index> wave_;                         // Of each shared front.
  Index waves_ = 0;
};

}  // namespace arborlu::detail
