// The graph of a square matrix.
#pragma once

#include "sparse/pattern.h"

namespace arborlu::detail {

// Whether each entry has a mirror image. It compares 64-bit checksums of the two triangles, which takes one
// sequential pass.
bool has_symmetric_pattern(const Pattern& a);

// The pattern of A + A^T without its diagonal.
Pattern symmetrise(const Pattern& a);

// The share of A's off-diagonal entries whose mirror image is an entry too, given symmetrise(a).
double pattern_symmetry(const Pattern& a, const Pattern& graph);

}  // namespace arborlu::detail
