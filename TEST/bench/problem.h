// The systems that the benchmarks solve, and the check of their answers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arborlu.h"

namespace arborlu::bench {

// Compressed rows with both triangles. Complex values are pairs of doubles.
struct Problem {
  std::string name;
  int n = 0;
  bool complex = false;
  arborlu_symmetry symmetry = ARBORLU_GENERAL;
  std::vector<int> start, column;
  std::vector<double> values;

  int doubles() const { return complex ? 2 : 1; }  // In one scalar.
  std::int64_t entries() const { return start.back(); }

  arborlu_matrix on_host() const {
    return {n, entries(), start.data(),       column.data(), values.data(), ARBORLU_CSR, ARBORLU_INT32,
            0, symmetry,  ARBORLU_HOST_MEMORY};
  }
};

// SOURCE or SOURCE:symmetric or SOURCE:spd. A source is a model problem such as cd3d-100, or a file NAME.csr
// of little-endian int64 n, entries and is_complex, int32 row starts and columns, and double values.
Problem load(const std::string& description);

// A times seeded random columns.
std::vector<double> right_hand_sides(const Problem& a, int columns);

// The largest |b - Ax| / (|A||x| + |b|) of any row and column, or infinity.
double backward_error(const Problem& a, const std::vector<double>& x, const std::vector<double>& b,
                      int columns);

}  // namespace arborlu::bench
