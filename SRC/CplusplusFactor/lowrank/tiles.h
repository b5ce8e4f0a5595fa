// The tiles of compressed factors, and the kernels that make them and solve with them.
//
// A front's rows are cut into strips: first its pivots, and then its updates. Tile (i, k) of L, or of U^T,
// has the rows of strip i and the pivots of strip k. Each is stored by columns, either dense or as X Y^T:
//
//     [ L\U           ]      A diagonal tile is always dense, and serves both factors.
//     [ XY'  L\U      ]
//     [ XY'  XY'  L\U ]
//     [ XY'  XY'  XY' ]  <-  a strip of updates
#pragma once

#include "CplusplusFactor/functors/columns.h"
#include "CplusplusFactor/sweep.h"

namespace arborlu::detail::lowrank {

// The most rows of a strip. A GPU gives a thread to each, and has a second kernel for narrow strips.
constexpr Index narrow_side = 64, wide_side = 256;

// The rank that a tile gains in one round of its compression.
template <class T>
constexpr Index round_width = 64 / sizeof(T);

// The strips of one front.
struct Cut {
  Index first_tile;  // The tiles of L come first, by columns, and then those of U^T.
  Index pivot_strips, strips;
  Index pivot_height, update_height;  // The last strip of each kind may be lower.

  ARBORLU_HD Range rows(const Front& front, Index strip) const {
    if (strip < pivot_strips)
      return {strip * pivot_height, std::min((strip + 1) * pivot_height, front.pivots)};
    const Index begin = front.pivots + (strip - pivot_strips) * update_height;
    return {begin, std::min(begin + update_height, front.size)};
  }
  ARBORLU_HD Count lower_tiles_before(Count k) const { return k * strips - k * (k - 1) / 2; }
  ARBORLU_HD Count tile(Index i, Index k, bool upper) const {
    const Count lower = first_tile + lower_tiles_before(k) + i - k;
    return upper && i != k ? lower + lower_tiles_before(pivot_strips) - (k + 1) : lower;
  }
};

template <class T>
struct StoredTile {
  T* values;  // X is followed by Y.
  std::int16_t rows, columns;
  std::int16_t rank;  // none if it is dense
  bool is_diagonal;

  Index scalars() const { return rank == none ? rows * columns : rank * (rows + columns); }
};

// The search for a tile's X and Y.
template <class T>
struct Compression {
  Strided<T> tile;
  Index rows, columns;
  const T* pivots;  // Those of its columns.
  bool upper;
  T* work;  // Holds what X Y^T leaves of the tile, and then X and Y, each with room for one round too many.

  // A higher rank would take as much memory as the tile.
  ARBORLU_HD Index highest_rank() const { return (rows * columns - 1) / (rows + columns); }
  ARBORLU_HD Index room() const { return highest_rank() + round_width<T>; }
  ARBORLU_HD T* x() const { return work + rows * columns; }
  ARBORLU_HD T* y() const { return x() + rows * room(); }
  Index work_size() const { return rows * columns + (rows + columns) * room(); }
};

template <class T>
struct Copy {
  Strided<T> from;
  T* to;  // With no gaps between its columns.
  Index rows, columns;
  bool strictly_lower = false;  // The other entries mean nothing, and become zeros.
};

// Subtracts the products with some strips that are solved from one strip of the same front. If those were
// the last that a strip of pivots needed, it is solved too.
struct Task {
  Index front, strip;
  Range sources;
};

// Tasks that are independent of each other.
template <class T>
struct Step {
  Sweep<T> sweep;
  const Cut* cuts;  // In the order of the sweep's fronts.
  const StoredTile<T>* tiles;
  const Task* tasks;
  Index count;
  bool is_narrow, forward;
};

// Pointers are into the device's memory, and calls only queue work.
template <class T>
class Kernels {
 public:
  virtual ~Kernels() = default;
  virtual void compress(const Compression<T>* jobs, Index count, float tolerance, Index* ranks) = 0;
  virtual void copy(const Copy<T>* jobs, Index count) = 0;
  virtual void sweep(const Step<T>& step) = 0;
};

}  // namespace arborlu::detail::lowrank
