// Between a whole tree on rank 0 and the trees of a grid's ranks. Both calls are collective.
#pragma once

#include "CplusplusFactor/grid/mapping.h"
#include "CplusplusFactor/grid/tree_share.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Only rank 0's tree is read. If it lacks its lists, the ranks make them from `a`, their own rows of A.
Tree scatter_tree(const Tree& whole, const MappingRequest& request, std::shared_ptr<const Halo> halo,
                  const Pattern& a);

// The other ranks get an empty tree. The whole one must eliminate all its positions.
Tree gather_tree(const Tree& own, bool with_lists = true);

}  // namespace arborlu::detail
