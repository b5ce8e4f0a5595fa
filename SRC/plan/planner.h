// Makes the plan of a tree.
#pragma once

#include <functional>
#include <optional>

#include "plan/plan.h"

namespace arborlu::detail {

// Places the entries of A in the memory of a GPU, and returns Assembly::slot_start.
using PlaceElsewhere = std::function<Array<EntryIndex>()>;

// The assembly of entries that were so placed. It has no slots or places.
Assembly map_assembly(const Tree& tree, Array<EntryIndex> slot_start);

Plan make_plan(std::shared_ptr<const Tree> tree, const Pattern& a, Symmetry symmetry, const Tuning& tuning,
               const PlaceElsewhere& place_elsewhere = {});

// A plan for the same arithmetic that keeps the factors in host memory, and has an arena of at most
// `arena_limit` scalars. There is none if the largest fronts do not fit that.
std::optional<Plan> make_spilling_plan(const Plan& in_core, Count arena_limit);

}  // namespace arborlu::detail
