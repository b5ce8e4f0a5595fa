// The strips of a plan's fronts, and the order in which a sweep takes them.
#pragma once

#include <map>

#include "CplusplusFactor/lowrank/tiles.h"
#include "plan/plan.h"

namespace arborlu::detail::lowrank {

// The most rows of a strip. A tile size other than 0 shrinks it for tests.
Index widest_side(Index tile_size);

// For each front of a tree, the most rows of its strips.
Array<Index> choose_sides(const Tree& tree, Index widest);

Count count_tiles(const Tree& tree, Symmetry symmetry, const Array<Index>& sides);

// Calls visit(i, k, upper) for the tiles of a front, in the order of their numbers.
template <class Visit>
void for_each_tile(const Cut& cut, Symmetry symmetry, Visit visit) {
  for (Index upper = 0; upper < (is_symmetric(symmetry) ? 1 : 2); ++upper)
    for (Index k = 0; k < cut.pivot_strips; ++k)
      for (Index i = k + upper; i < cut.strips; ++i) visit(i, k, upper == 1);
}

// Tiles are numbered in the order of the tree, so their numbers do not depend on the plan.
struct Tiling {
  Tiling(const Plan& plan, Array<Index> given_sides);

  struct Launch {
    Range tasks;
    bool is_narrow;
  };
  // The launches of each stage, by the level of the plan with which its sweep begins.
  using Launches = std::map<Index, std::vector<Launch>>;

  Array<Index> sides;
  Array<Cut> cuts;  // In the order of the plan's fronts.
  Index tiles;
  Array<Task> tasks;
  Launches forward, backward;
};

}  // namespace arborlu::detail::lowrank
