// The way of A's entries from the ranks that have their rows to the ranks whose fronts take them.
#pragma once

#include "CplusplusFactor/grid/tiles.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Where a row or a column of A lies in the whole tree.
struct Location {
  Index position = none;
  int first = 0, count = 0;  // The ranks of the front that eliminates it.
};

// Collective: those of the rows, or of the columns, of the rank's block.
Array<Location> locate_lines(const TreeShare& share, bool columns);

// An entry belongs to the front that eliminates its row or its column, whichever comes first.
struct Claim {
  Index row, column;  // Positions in the whole tree.
  EntryIndex entry;   // Among those of the rank that has its row.
};

enum class SharedClaims {
  to_first_rank,  // Rank 0 gets all that shared fronts take.
  to_group,       // Each goes to some rank of its front's group.
  both_triangles  // The same, even in a symmetric matrix.
};

// Collective: tells the ranks of the fronts of their entries. Those of a symmetric matrix are the lower
// triangle's.
Mail<Claim> claim_entries(const TreeShare& share, const Pattern& a, bool symmetric, SharedClaims shared);

// The entries that one rank's fronts take.
struct PlacedEntries {
  Pattern pattern;  // Its rows and columns are the positions of the rank's tree. The rows are not sorted.
  Array<Route<EntryIndex>::Source> sources;

  // Calls visit(entry, i, j) for those in a shared front, where they lie in row i and column j.
  template <class Visit>
  void for_entries_of(const TopFront& front, Visit visit) const {
    for (Index i = 0; i < front.size(); ++i) {
      const Index row = front.position_of(front.rows(), i);
      for (Count e = pattern.start[row]; e < pattern.start[row + 1]; ++e)
        if (const Index pivot = std::min(row, pattern.index[e]) - front.head.first;
            pivot >= 0 && pivot < front.head.pivots)
          visit(static_cast<EntryIndex>(e), i, front.line_of(front.columns(), pattern.index[e]));
    }
  }
};

// The rank that takes the entry of a top front that has these positions as its row and its column.
using EntryOwner = std::function<int(Index front, Index row, Index column)>;

// Collective.
PlacedEntries place_entries(const Tree& tree, const Pattern& a, bool symmetric, SharedClaims shared,
                            const EntryOwner& owner);

// All of A, as a dry run has it.
struct WholePattern {
  WholePattern(const Pattern& a, const Tree& whole)
      : by_rows(a),
        by_columns(transpose(a).pattern),
        row_position(invert(whole.row_order, a.order())),
        column_position(invert(whole.column_order, a.order())) {}

  const Pattern& by_rows;
  Pattern by_columns;
  Array<Index> row_position, column_position;
};

// For a dry run, what place_entries would give a rank. Each source has its row in place of a rank.
PlacedEntries pick_entries(const TiledTree& tiled, int rank, const WholePattern& a, bool symmetric);

}  // namespace arborlu::detail
