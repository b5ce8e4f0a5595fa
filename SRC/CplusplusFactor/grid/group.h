// Sets of a grid's ranks.
#pragma once

#include "base/index.h"

namespace arborlu::detail {

// Evenly spaced ranks.
struct Ranks {
  int first, count = 1, step = 1;
};

// Consecutive ranks, as a 2D grid.
struct Group {
  int first, rows = 1, columns = 1;

  int size() const { return rows * columns; }
  bool has(int rank) const { return rank >= first && rank < first + size(); }
  int at(int row, int column) const { return first + row * columns + column; }
  int row_of(int rank) const { return has(rank) ? (rank - first) / columns : none; }
  int column_of(int rank) const { return has(rank) ? (rank - first) % columns : none; }
  Ranks row(int r) const { return {at(r, 0), columns}; }
  Ranks column(int c) const { return {at(0, c), rows, columns}; }
};

}  // namespace arborlu::detail
