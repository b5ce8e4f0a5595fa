// The entry point of arborlu_match.h.
#include "analysis/analysis.h"
#include "arborlu_match.h"
#include "base/parallel.h"
#include "capi/guard.h"
#include "matrix/host_matrix.h"

using namespace arborlu::detail;

arborlu_status arborlu_match(const arborlu_matrix* a, int64_t* columns, double* row_scale,
                             double* column_scale) {
  Message unread;
  return guard(unread, [&] {
    const ThreadScope threads(0);
    require(a, "the matrix");
    require(columns, "the place for the columns");
    if (a->memory != ARBORLU_HOST_MEMORY || a->symmetry != ARBORLU_GENERAL)
      fail(ARBORLU_INVALID_INPUT, "the matrix is not general, or not in host memory");
    const Canonical matrix = canonicalise(*a);
    const Exponents exponents =
        a->values ? summarise_values<double>(matrix, *a, false, nullptr).exponents : Exponents();
    const Scaling scaling = find_scaling(matrix.pattern, exponents, false, ScalingMethod::matching);
    if (scaling.unmatched_row != none) fail(ARBORLU_SINGULAR, "the matrix is structurally singular");
    for (const EntryIndex entry : scaling.transversal) *columns++ = matrix.pattern.index[entry];
    if (row_scale) std::copy(scaling.rows.begin(), scaling.rows.end(), row_scale);
    if (column_scale) std::copy(scaling.columns.begin(), scaling.columns.end(), column_scale);
  });
}
