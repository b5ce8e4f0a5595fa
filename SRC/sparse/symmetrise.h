// The graph of a square matrix.
#pragma once

#include "sparse/pattern.h"

namespace arborlu::detail {

// The pattern of A + A^T without its diagonal. `symmetric` promises that A's pattern is, and saves the look.
Pattern symmetrise(const Pattern& a, bool symmetric);

// The share of A's off-diagonal entries whose mirror image is an entry too, given symmetrise(a).
double pattern_symmetry(const Pattern& a, const Pattern& graph);

}  // namespace arborlu::detail
