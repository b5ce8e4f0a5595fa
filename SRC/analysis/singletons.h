// Peeling of the pivots that need no factorization.
#pragma once

#include <span>

#include "sparse/pattern.h"

namespace arborlu::detail {

// Pivots that need no factorization. Taken in order, each of `leading` has entries in its row only in the
// columns of earlier ones, and each of `trailing` has entries in its column only in the rows of later ones.
// So A is block lower triangular in the order leading, tree, trailing. Each list is cut into waves: there are
// no entries between the pivots of one wave.
struct Singletons {
  struct List {
    Array<Index> rows, columns;
    Array<EntryIndex> entries;
    Array<Index> wave_start = Array<Index>(1, 0);
  };
  List leading, trailing;
};

// The transversal gives the place of one entry in each row, no two in one column. Every singleton is on it.
Singletons peel_singletons(const Pattern& a, std::span<const EntryIndex> transversal);

// Finds the constraints that each fix one unknown, such as grounded voltage sources: row and column s have
// only the entries (s, j) and (j, s). These are a leading and a trailing singleton, whose removal keeps a
// symmetric pattern symmetric and spares the search a zero pivot. The graph is that of A + A^T.
Singletons peel_constraints(const Pattern& a, const Pattern& graph);

}  // namespace arborlu::detail
