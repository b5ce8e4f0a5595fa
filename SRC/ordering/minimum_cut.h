// The smallest separator near a given one, by maximum flow.
#pragma once

#include "ordering/separator.h"

namespace arborlu::detail {

// Finds the lightest separator within a band around `separator`, which on each side weighs up to `layers`
// times as much as `separator` does. Takes it, and returns true, unless it is no lighter or far less
// balanced. The scratch space has none for each vertex, before and after. The result does not depend on the
// number of threads that may be used, as tasks of the current team.
bool move_to_minimum_cut(const Graph& graph, SeparatorView separator, double layers, std::span<Index> scratch,
                         Index threads = 1);

// The layers of a band on the finest graph, which only has to straighten the separator. A short separator can
// afford a wider one.
inline double straightening_layers(Index members) {
  constexpr double least = 2, most = 6, spare_vertices = 600;
  return std::min(most, least + spare_vertices / members);
}

}  // namespace arborlu::detail
