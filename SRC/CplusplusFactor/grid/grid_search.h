// The search pass on a grid. Each rank searches its subtrees, and the shared fronts take over what those
// delay.
#pragma once

#include "CplusplusFactor/grid/local_part.h"
#include "comm/communicator.h"

namespace arborlu::detail {

// Collective, and every rank gets the same result. See Engine::search.
template <class T>
std::optional<SearchResult> search_on_grid(Backend<T>& backend, const Communicator& ranks,
                                           const MappedTree& mapped, const ScaledMatrix<T>& a,
                                           const SearchRequest& request, Index tile);

}  // namespace arborlu::detail
