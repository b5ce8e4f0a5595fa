// Which ranks have which fronts. Whole subtrees go to single ranks, and the fronts above them are shared:
//
//                 [ ranks 0-3 ]               A shared front lies on all the layers below it. The tree is
//                /             \              halved between layers until a forest has one layer to itself.
//         [ 0-1 ]               [ 2-3 ]       There its top fronts lie on the layer's rows x columns ranks.
//         /     \               /  |  \ .
//       (0)     (1)           (2) (3) (3)
#pragma once

#include "CplusplusFactor/grid/group.h"
#include "analysis/tree.h"
#include "arborlu_grid.h"

namespace arborlu::detail {

struct MappingRequest {
  arborlu_grid shape;
  bool symmetric;
  Index tile;  // This is 0 except in tests. There it shares fronts however small.
};

struct Mapping {
  struct Shared {
    Index id;
    Group group;
    std::vector<Index> children;
  };

  Array<Index> owner;  // For each front: its rank, or ~k if it is shared[k].

  // Children come before parents, and small groups before large ones. Every rank takes its own in this order.
  std::vector<Shared> shared;

  bool is_shared(Index f) const { return owner[f] < 0; }
  Group group_of(Index f) const { return is_shared(f) ? shared[~owner[f]].group : Group{owner[f]}; }
};

// It does not read the tree's lists. If the tree has one root, rank 0 has a part of it.
Mapping map_tree(const Tree& tree, const MappingRequest& request);

}  // namespace arborlu::detail
