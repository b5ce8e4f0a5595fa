// Where a factorization keeps its numbers, for those who read or replace them.
#pragma once

#include "CplusplusFactor/spill.h"
#include "CplusplusFactor/triangular_solve.h"

namespace arborlu::detail {

enum class Part : std::uint8_t { diagonal, subdiagonal, lower, upper };

// Numbers of some consecutive pivots of one front. A line is a row of L or a column of U, counted within the
// front. Only the lines after a pivot's own hold numbers of that pivot. The two diagonals have no lines.
template <class T>
struct Piece {
  Part part;
  T* values;
  Count line_step, pivot_step;
  Range positions, lines;
  bool is_spilled;  // It lies in host memory.
};

// The factors that this process holds. Their memory is allocated, but may be yet to be filled.
template <class T>
struct StoredFactors {
  Backend<T>& backend;
  const Plan& plan;  // On a grid, of this rank's subtrees.
  const FrontView<T>& view;
  T* spilled;
  TriangularSolve<T>& solve;
  CompressedFactors<T>* compressed;  // Unless this is null, only the pivots are in the view.

  // Only a grid has these: the whole tree's position for each of the plan's, and this rank's tiles of the
  // fronts that it shares.
  std::span<const Index> positions{};
  std::vector<Piece<T>> shared{};
};

// One of the two is set.
template <class T>
struct AnyStoredFactors {
  std::optional<StoredFactors<T>> full{};
  std::optional<StoredFactors<Narrow<T>>> single{};  // Under mixed precision.
};

}  // namespace arborlu::detail
