// The pattern of a square sparse matrix, or the adjacency of a graph.
#pragma once

#include <algorithm>
#include <span>

#include "base/array.h"

namespace arborlu::detail {

// Compressed rows. Each row is ascending and free of duplicates.
struct Pattern {
  Array<Count> start = Array<Count>(1, 0);  // order() + 1
  Array<Index> index;

  Index order() const { return length(start) - 1; }
  Count entries() const { return start.back(); }
  std::span<const Index> row(Index i) const { return {index.data() + start[i], index.data() + start[i + 1]}; }

  // The place of the entry (i, j), or none. The bisection has no branches, for none could be predicted.
  Count find(Index i, Index j) const {
    Count place = start[i], count = start[i + 1] - place;
    if (count == 0) return none;
    for (; count > 1; count -= count / 2) place += index[place + count / 2] <= j ? count / 2 : 0;
    return index[place] == j ? place : none;
  }
};

struct Transpose {
  Pattern pattern;
  Array<EntryIndex> source;  // For each entry, its place in the original.
};

Transpose transpose(const Pattern& a);

// result[order[k]] = k, and none for each of the n indices that order lacks.
Array<Index> invert(std::span<const Index> order, Index n);

// The row of each entry of compressed rows.
Array<Index> expand(const Array<Count>& start);

// The magnitude of each entry of a pattern. Where it is empty, every entry counts as 1.
using Magnitudes = std::span<const double>;

}  // namespace arborlu::detail
