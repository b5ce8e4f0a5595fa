// A member whose rows are divided among the ranks of a grid. Rank 0 sees the whole pattern only to order it
// or to match its rows, and each rank keeps only its own part of the result. All calls are collective.
#pragma once

#include "CplusplusFactor/grid/mapping.h"
#include "system/members.h"

namespace arborlu::detail {

struct Grid;

// As analyse() and find_scaling(), for the rank's own rows. The analysis has the rank's own tree, and its
// chunk of the singletons: see with_chunked_substitution.
Analysis analyse_divided(const Grid& grid, const Member& member, const Exponents& exponents,
                         AnalysisRequest request, const MappingRequest& mapping);
Scaling scale_divided(const Grid& grid, const Member& member, const Exponents& exponents, bool symmetric,
                      ScalingMethod method);

// Rank 0 gets the member as one process would have it, but without its matrix, the entries of its singletons
// and its transversal. Only with `in_full` do its trees have lists, and does it have the analysis's tree as
// well as a search's.
Member gather_member(const Member& member, bool in_full);

// Gives the member its part of the analysis, tree, scaling and history that rank 0 has of the whole.
void scatter_member(const Member& whole, const MappingRequest& mapping, Member& member);

// The whole matrix's column for each entry of a scaling's transversal.
Array<Index> transversal_columns(const Member& member);

}  // namespace arborlu::detail
