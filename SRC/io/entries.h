// A matrix as a file or a generator gives it, and the checks that make it one that the solver takes.
#pragma once

#include <functional>

#include "arborlu.h"
#include "base/array.h"

namespace arborlu::detail::io {

enum class Symmetry { general, symmetric, skew, hermitian };

// All the entries of a matrix, or a piece of them.
struct Entries {
  Index rows = 0, columns = 0;
  Count total = 0;  // The entries in all pieces of a file.
  Symmetry symmetry = Symmetry::general;
  int width = 1;      // Numbers in a value: 1 if real, 2 if complex.
  bool full = false;  // Values fill the matrix, or its lower triangle, by columns, and have no indices.
  Array<Index> row, column;  // From 0, and in range.
  Array<double> values;      // Finite.
  // The line that holds an entry, for messages; 0 if there is none. It is valid only while the parser runs.
  std::function<Count(Count)> line_of = [](Count /*entry*/) { return Count{0}; };

  Count size() const { return static_cast<Count>(values.size()) / width; }
};

using Take = std::function<void(Entries&)>;
using Parse = std::function<void(const Take&)>;  // Gives each piece in turn, and may be called again.

// Triplets, or dense columns if there are no indices. The values are in the array of the precision asked for.
struct Stored {
  Index rows = 0, columns = 0;
  arborlu_symmetry symmetry = ARBORLU_GENERAL;
  Array<Index> row, column;
  Array<double> doubles;
  Array<float> singles;

  void* values() { return singles.empty() ? static_cast<void*>(doubles.data()) : singles.data(); }
};

constexpr int width_of(arborlu_scalar scalar) {
  return scalar == ARBORLU_COMPLEX_FLOAT || scalar == ARBORLU_COMPLEX_DOUBLE ? 2 : 1;
}

constexpr bool is_single_precision(arborlu_scalar scalar) {
  return scalar == ARBORLU_FLOAT || scalar == ARBORLU_COMPLEX_FLOAT;
}

using TakeStored = std::function<void(Stored)>;

// The lower triangle of a symmetric or Hermitian matrix, unless `general` is set.
void store_triplets(const Parse& parse, arborlu_scalar scalar, bool general, const TakeStored& take);

// The same for entries that need no check but of their values, and of which only those in `rows` are wanted.
Stored store_rows(Entries entries, arborlu_scalar scalar, bool general, Range rows);

// Right-hand sides that must have so many rows: as dense columns, for which there must be one piece, or else
// as triplets.
void store_columns(const Parse& parse, arborlu_scalar scalar, Count rows, bool dense, const TakeStored& take);

}  // namespace arborlu::detail::io
