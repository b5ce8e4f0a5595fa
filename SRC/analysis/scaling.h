// The scaling of rows and columns, and the test of structural singularity that comes with it.
#pragma once

#include <optional>

#include "analysis/equilibration.h"

namespace arborlu::detail {

constexpr int widest_shift = 1000;  // Keeps each scale factor and its reciprocal a normal double.

enum class ScalingMethod {
  automatic,      // near_matching where the diagonal is weak, and otherwise equilibration.
  equilibration,  // Every row and column has its largest entry near 1.
  matching,       // The entries of a maximum-product matching are near 1.
  near_matching,  // Likewise but for a few rows, in linear time. Small matrices get the full matching.
  for_permuting,  // matching where the diagonal is weak or has a zero, and otherwise equilibration.
  from_means      // equilibration from a start that does not depend on how the caller scaled A.
};

struct Scaling {
  // Powers of two, so that diag(rows) A diag(columns) has no entry far above 1 and is free of rounding.
  // The two are equal for a symmetric matrix.
  Array<double> rows, columns;
  ScalingMethod method;  // The one that was taken.
  bool weak_diagonal;    // Pivots on the diagonal are likely to fail.
  // For each row, the place of a nonzero entry, no two in one column. If the method is matching, their
  // product is the largest, to within a small factor for each entry. Empty if A is structurally singular.
  Array<EntryIndex> transversal;
  Index unmatched_row = none, unmatched_column = none;  // Set if A is structurally singular.
};

struct ScalingStart;

// Zero entries count as absent. Without exponents every entry counts as 1, unless the first steps have been
// taken elsewhere. The exponents are then needed only for a matching.
Scaling find_scaling(const Pattern& a, const Exponents& exponents, bool symmetric, ScalingMethod method,
                     const ScalingStart* start = nullptr);

// The same for one process's rows, unless that would take a matching or the means.
std::optional<Scaling> scale_own_rows(const Pattern& a, const Exponents& exponents, bool symmetric,
                                      ScalingMethod method, const RowPeers& peers);

}  // namespace arborlu::detail
