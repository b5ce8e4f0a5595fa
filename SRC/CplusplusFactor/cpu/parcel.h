// Tiny fronts as lists of scalar operations.
//
// A front of a few rows costs more to start than to eliminate, and a merged front of a very sparse matrix is
// mostly zeros. So such fronts are taken together, some hundreds of pivots at a time, as a parcel. Its lists
// name only the entries that can be nonzero, and each product goes straight to the entry that will end in a
// factor. Its pivots are sorted into waves of independent ones, so that every loop is long.
//
// A parcel is solved in an array of lines: one for each pivot, and then one for each row of the updates that
// leave the parcel. It is factored in a work array, in which L and U^T have their entries wave by wave:
//
//     [ the pivots, by line | L | U^T | the pairs' third entries, and the updates | L D ]
//
// A symmetric matrix has no U^T, and a general one has no L D.
#pragma once

#include <array>

#include "plan/plan.h"

namespace arborlu::detail::cpu {

struct Parcel {
  using Local = std::uint16_t;

  // Joins a place in one of the plan's arrays to a place in the work array, or to a line.
  struct Link {
    Count outside : 48;
    Count inside : 16;
  };
  struct Product {  // target -= left right
    Local target, left, right;
  };
  struct Entry {  // Of L or U^T: the lines of its row and of its column.
    Local line, pivot;
  };
  // A 2 x 2 pivot. In L, the entries of its second column follow those of its first.
  struct Pair {
    Index position;
    Local line, below, rows;  // Of its first pivot; the place of its third entry; the entries in each column.
  };

  // Where the wave ends in each list. In L, the entries of its single pivots come before those of its pairs.
  struct Wave {
    Index singles, single_entries, pairs, products, twins;
  };

  // Consecutive fronts of the parcel. Those between two stretches are dense. An update has its place in the
  // arena only from its front's turn on, so each stretch's updates are stored when that comes.
  struct Stretch {
    Range fronts;
    Range factors;  // In the arena, from the origin.
    Index updates;  // Where it ends in that list.
  };

  struct Factor {
    std::vector<Entry> entries;
    std::vector<Link> received;   // The inbox slots that children outside the parcel have filled.
    std::vector<Index> outer;     // The position of each line that is no pivot.
    std::vector<Count> outgoing;  // Its slot in its parent's inbox.
  };

  bool symmetric;
  Index pivots;
  Index sums;    // The places of the work array before L D.
  Count origin;  // Where the factors start in the arena.
  std::vector<Stretch> stretches;
  std::vector<Wave> waves;
  std::vector<Range> positions;  // Of the pivots, in the order of their lines.
  std::vector<Local> singles;    // The lines of the single pivots, wave by wave.
  std::vector<Pair> pairs;
  std::vector<EntryRange> slots;  // Of A's entries.
  std::vector<Local> slot_places;
  std::vector<Link> gathered;  // The entries of the arena that children outside the parcel have passed to it.
  std::vector<Link> updates;   // Those that it passes on.
  std::vector<Product> products;
  std::vector<Product> twins;     // Each stands for itself and for the product with the next target and left.
  std::array<Factor, 2> factors;  // L, and then U^T unless the matrix is symmetric.
  std::vector<Local> homes;       // Where the pivots, L and U^T belong in the arena, from the origin.

  Index factor_entries() const { return length(factors[0].entries) + length(factors[1].entries); }
};

// The scalars of a work array, and a parcel's most lines, which with a group of columns take as many.
template <class T>
constexpr Index parcel_places = (64 << 10) / sizeof(T);
constexpr Index places_per_line = 8;

}  // namespace arborlu::detail::cpu
