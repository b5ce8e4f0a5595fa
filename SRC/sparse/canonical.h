// The input phase: from the caller's arrays to canonical rows.
#pragma once

#include <string>

#include "arborlu.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Canonical entry e is the sum of the caller's entries source[start[e]] .. source[start[e + 1] - 1], in that
// order. A source ~k is the mirror image of entry k, to be conjugated in a Hermitian matrix. It is known by
// being no less than `given`, which is below 2^31 in any map that has mirror images.
struct EntryMap {
  EntryIndex given = 0;      // The number of the caller's entries.
  Array<EntryIndex> source;  // Empty where the caller's order is canonical.
  Array<EntryIndex> start;   // Empty where there are no duplicates, so that entry e has source[e] alone.
  bool mirrored = false;     // One triangle was given, and stands for both.
};

struct Canonical {
  Pattern pattern;  // Both triangles of a symmetric matrix.
  EntryMap map;
};

struct Triplets {
  Array<Index> rows, columns;  // From 0.
};

// The entries of a block of a's rows, which is all that a's arrays hold. They are in host memory. Names the
// first bad index.
Triplets read_triplets(const arborlu_matrix& a, Range rows);

// The canonical form of n rows with these entries, and with `mirror` their images too. The columns of a
// matrix that is not mirrored may go beyond n.
Canonical sort_and_merge(Index n, Triplets given, bool mirror);

std::string describe_unpaired(Index row, Index column);

// Checks every field and index of a, whose index arrays are in host memory, and names the first bad one.
// A symmetric matrix that has entries in both triangles must have a symmetric pattern. The values are not
// read.
Canonical canonicalise(const arborlu_matrix& a);

}  // namespace arborlu::detail
