/* ArborLU's weighted matching, on its own. */
#ifndef ARBORLU_MATCH_H
#define ARBORLU_MATCH_H

#include "arborlu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Matches each row i of a general host matrix of doubles to columns[i] (from 0), for the largest product of
   entries once they are rounded to powers of two. The scales, which may be null, bring those entries near 1
   and leave none far above. Null values count as ones. ARBORLU_SINGULAR: there is no such matching. */
ARBORLU_API arborlu_status arborlu_match(const arborlu_matrix* a, int64_t* columns, double* row_scale,
                                         double* column_scale);

#ifdef __cplusplus
}
#endif

#endif
