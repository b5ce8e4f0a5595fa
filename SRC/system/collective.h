// Work that rank 0 does for all the ranks of a grid.
#pragma once

#include <functional>

#include "comm/grid.h"

namespace arborlu::detail {

class OrderingTeam;

// Collective. Rank 0 works with the cores of its node's other ranks, which sleep unless the team needs them.
void on_first_rank(const Grid& grid, const std::function<void(OrderingTeam*)>& work);

}  // namespace arborlu::detail
