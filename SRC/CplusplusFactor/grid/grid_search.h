// The search pass on a grid. Each rank searches its subtrees, and the shared fronts take over what those
// delay.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "CplusplusFactor/grid/mapping.h"

namespace arborlu::detail {

// Collective. The tree and the matrix are the rank's own, and so is the tree of the result.
template <class T>
std::optional<SearchResult> search_on_grid(Backend<T>& backend, const Tree& tree, const Pattern& pattern,
                                           const ScaledMatrix<T>& a, const SearchRequest& request,
                                           const MappingRequest& mapping);

}  // namespace arborlu::detail
