// Scaling in binary exponents, where nothing overflows and every sum is exact.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "sparse/pattern.h"

namespace arborlu::detail {

// For each entry, the exponent of the nearest power of two.
using Exponents = Array<std::int16_t>;
constexpr std::int16_t zero_entry = std::numeric_limits<std::int16_t>::min();

constexpr int fraction_bits = 52, exponent_bias = 1023;  // Of a double.

ARBORLU_HD inline std::int16_t nearest_exponent(double magnitude) {
  // Carries into the exponent where the significand is above the square root of 2.
  constexpr std::uint64_t carry =
      std::bit_cast<std::uint64_t>(2.0) - std::bit_cast<std::uint64_t>(std::numbers::sqrt2);
  const std::uint64_t biased = (std::bit_cast<std::uint64_t>(std::fabs(magnitude)) + carry) >> fraction_bits;
  return magnitude == 0 ? zero_entry : static_cast<std::int16_t>(static_cast<int>(biased) - exponent_bias);
}

Exponents exponents_of(Magnitudes magnitudes);

// For exponents of normal doubles.
double power_of_two(int exponent);

// Entry (i, j) with the exponent e is scaled to the exponent e + rows[i] + columns[j].
struct Shifts {
  Array<int> rows, columns;
};

// Of a symmetric matrix. A sweep halves the distance to balance, which starts below 2^12.
constexpr int most_equilibration_sweeps = 16;

// The other processes that have rows of a matrix, where this one has only some. Its columns from the number
// of its rows on are those of other processes. All calls are collective.
class RowPeers {
 public:
  virtual ~RowPeers() = default;
  virtual Index order() const = 0;
  virtual Index columns() const = 0;
  virtual Count sum(Count own) const = 0;
  virtual void extend(Array<int>& by_column) const = 0;  // Appends those of the other processes' columns.
  virtual void collect_maxima(Array<int>& by_column) const = 0;  // The reverse: each owner keeps the largest.
};

// No scaled exponent is above 0. The largest of each row and column is 0, or at least -1 if symmetric.
Shifts equilibrate(const Pattern& a, const Exponents& exponents, bool symmetric,
                   const RowPeers* peers = nullptr);

// The same, from shifts that first bring the mean exponent of each row and column near 0, as Curtis and
// Reid's do. That takes longer, but undoes most of any scaling that the matrix came with. Equilibration alone
// can leave a chain of entries that each dwarf the next.
Shifts equilibrate_from_means(const Pattern& a, Exponents exponents, bool symmetric);

}  // namespace arborlu::detail
