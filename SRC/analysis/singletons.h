// Peeling of the pivots that need no factorization.
#pragma once

#include "analysis/analysis.h"

namespace arborlu::detail {

// The transversal gives the place of one entry in each row, no two in one column. Every singleton is on it.
Singletons peel_singletons(const Pattern& a, std::span<const Index> transversal);

}  // namespace arborlu::detail
