#include "analysis/equilibration.h"

#include <bit>
#include <cmath>

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr int unset = std::numeric_limits<int>::min();
constexpr int mean_sweeps =
    32;  // These remove the differences between neighbours, and leave only slow drifts.

// The largest exponent of row i after shifting the columns, or unset if the row is zero.
int row_maximum(const Pattern& a, const Exponents& exponents, const Array<int>& columns, Index i) {
  int largest = unset;
  for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
    if (exponents[e] != zero_entry) largest = std::max(largest, exponents[e] + columns[a.index[e]]);
  return largest;
}

// Rows first, so that the result does not depend on how the equations were scaled.
Shifts rows_then_columns(const Pattern& a, const Exponents& exponents, const RowPeers* peers) {
  const Index n = a.order();
  Shifts shifts{Array<int>(n), filled(peers != nullptr ? peers->columns() : n, unset)};
  parallel_for(n, grain_of(a), [&](Index i) {
    int largest = zero_entry;
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) largest = std::max<int>(largest, exponents[e]);
    shifts.rows[i] = largest == zero_entry ? 0 : -largest;
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      if (exponents[e] != zero_entry) raise_to(shifts.columns[a.index[e]], exponents[e] - largest);
  });
  if (peers != nullptr) peers->collect_maxima(shifts.columns);
  parallel_for(n, light_grain,
               [&](Index j) { shifts.columns[j] = shifts.columns[j] == unset ? 0 : -shifts.columns[j]; });
  return shifts;
}

// Ruiz's iteration: each row and its column are divided by the square root of their largest entry.
Shifts both_alike(const Pattern& a, const Exponents& exponents, const RowPeers* peers) {
  Array<int> shift = filled(a.order(), 0), next(a.order());
  for (int sweep = 0; sweep < most_equilibration_sweeps; ++sweep) {
    if (peers != nullptr) peers->extend(shift);
    const Count moved = sum_over(a.order(), grain_of(a), [&](Index i) {
      const int largest = row_maximum(a, exponents, shift, i);
      next[i] = largest == unset ? 0 : shift[i] + (-(largest + shift[i]) >> 1);
      return next[i] != shift[i];
    });
    shift.swap(next);
    shift.resize(a.order());
    if ((peers != nullptr ? peers->sum(moved) : moved) == 0) break;
  }
  return {copy_of(shift), std::move(shift)};
}

}  // namespace

Exponents exponents_of(Magnitudes magnitudes) {
  Exponents exponents(magnitudes.size());
  parallel_for(std::ssize(exponents), light_grain,
               [&](Count e) { exponents[e] = nearest_exponent(magnitudes[e]); });
  return exponents;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + exponent_bias) << fraction_bits);
}

Shifts equilibrate(const Pattern& a, const Exponents& exponents, bool symmetric, const RowPeers* peers) {
  return symmetric ? both_alike(a, exponents, peers) : rows_then_columns(a, exponents, peers);
}

Shifts equilibrate_from_means(const Pattern& a, Exponents exponents, bool symmetric) {
  const Array<Index> row_of = expand(a.start);
  Array<double> rows(a.order(), 0.0), columns = rows;
  const auto centre = [&](Array<double>& own, const Array<Index>& line, const Array<double>& other,
                          const Array<Index>& across) {
    Array<double> sums(a.order(), 0.0), counts = sums;
    for (Count e = 0; e < a.entries(); ++e) {
      if (exponents[e] == zero_entry) continue;
      sums[line[e]] += exponents[e] + other[across[e]];
      ++counts[line[e]];
    }
    for (Index i = 0; i < a.order(); ++i) own[i] = -sums[i] / std::max(counts[i], 1.0);
  };
  for (int sweep = 0; sweep < mean_sweeps; ++sweep) {
    centre(rows, row_of, columns, a.index);
    centre(columns, a.index, rows, row_of);
  }
  const auto shift = [&](const Array<double>& own, Index i) {
    return static_cast<int>(std::lround(
        std::clamp<double>(symmetric ? (rows[i] + columns[i]) / 2 : own[i], -exponent_bias, exponent_bias)));
  };
  for (Count e = 0; e < a.entries(); ++e)
    if (exponents[e] != zero_entry)
      exponents[e] =
          static_cast<std::int16_t>(exponents[e] + shift(rows, row_of[e]) + shift(columns, a.index[e]));
  Shifts shifts = equilibrate(a, exponents, symmetric);
  for (Index i = 0; i < a.order(); ++i) {
    shifts.rows[i] += shift(rows, i);
    shifts.columns[i] += shift(columns, i);
  }
  return shifts;
}

}  // namespace arborlu::detail
