// A block of rows is first summed, for several columns at once, and then measured in a vector loop. That loop
// knows only the rows that are finite and on target. The functor measures the others.
#include "CplusplusFactor/cpu/residual.h"

#include <cstring>

#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Index block_rows = 128;
constexpr double zero_guard = std::numeric_limits<double>::min();  // Added to a divisor that may be zero.

double larger(double x, double y) { return y > x ? y : x; }  // NaN is left to the functor.

// The sums of a block of rows, in the scaled system.
template <class T, Index Width>
struct Sums {
  alignas(64) double norms[block_rows], largest[block_rows];
  alignas(64) double magnitudes[Width][block_rows];
  alignas(64) Wide<T> products[Width][block_rows];

  Wide<T> product(Count k, Index c) const { return products[c][k]; }
  double magnitude(Count k, Index c) const { return magnitudes[c][k]; }
  double norm(Count k) const { return norms[k]; }
  void keep(Count k, Index c, const RowSum<T>& sum) {
    norms[k] = sum.norm;
    largest[k] = sum.largest;
    magnitudes[c][k] = sum.magnitude;
    products[c][k] = sum.product;
  }
};

// With one real column, the three sums of a row are the lanes of one vector.
template <class T>
requires(!is_complex<T>) struct Sums<T, 1> {
  alignas(64) double lanes[block_rows][4], largest[block_rows];

  double product(Count k, Index /*c*/) const { return lanes[k][1]; }
  double magnitude(Count k, Index /*c*/) const { return lanes[k][2]; }
  double norm(Count k) const { return lanes[k][0]; }
  void keep(Count k, Index /*c*/, const RowSum<T>& sum) {
    lanes[k][0] = sum.norm;
    lanes[k][1] = sum.product;
    lanes[k][2] = sum.magnitude;
    lanes[k][3] = 0;
    largest[k] = sum.largest;
  }
};

template <class T>
__attribute__((noinline)) RowSum<T> sum_long_row(const SubtractProduct<T>& p, Index i, Index column) {
  return p.sum(i, column);
}

// Sums some entries of row k. The values of a transpose are not in the order of its rows.
template <class T, Index Width, class Entry>
void sum_row(Entry entry_at, const Index* index, Count begin, Count end, double scale, Columns<const T> x,
             Count k, Sums<T, Width>& sums) {
  if constexpr (Width == 1 && !is_complex<T>) {
    using Lanes [[gnu::vector_size(32)]] = double;
    using Bits [[gnu::vector_size(32)]] = std::int64_t;
    constexpr std::int64_t size = INT64_MAX, all = -1, one = std::bit_cast<std::int64_t>(1.0);
    const Lanes scales{scale, scale, scale, 0};
    Lanes total{};
    double largest = 0;
    for (Count e = begin; e < end; ++e) {
      const double value = entry_at(e), known = x.values[index[e]];
      const Lanes entry = Lanes(Bits(Lanes{value, value, value, value} * scales) & Bits{size, all, size, 0});
      total += entry *
               Lanes((Bits(Lanes{known, known, known, known}) & Bits{0, all, size, 0}) | Bits{one, 0, 0, 0});
      largest = largest > entry[0] ? largest : entry[0];
    }
    std::memcpy(sums.lanes[k], &total, sizeof(total));
    sums.largest[k] = largest;
  } else {
    Wide<T> product[Width] = {};
    double total[Width] = {}, norm = 0, largest = 0;
    for (Count e = begin; e < end; ++e) {
      const Wide<T> entry = entry_at(e) * scale;
      const T* known = x.values + index[e];
#pragma omp simd
      for (Index c = 0; c < Width; ++c) {
        const Wide<T> term = entry * Wide<T>(known[c * x.ld]);
        product[c] += term;
        total[c] += magnitude(term);
      }
      norm += magnitude(entry);
      largest = larger(largest, magnitude(entry));
    }
    for (Index c = 0; c < Width; ++c) sums.keep(k, c, {product[c], total[c], norm, largest, 0});
  }
}

template <class T, Index Width, class Entry>
void sum_short_rows(const MatrixRows<T>& a, Entry entry_at, Range rows, Columns<const T> x,
                    Sums<T, Width>& sums) {
  const Count* const start = a.start + rows.begin;
  const double* const scales = a.row_scale + rows.begin;
  const Index* const index = a.index;
  for (Count k = 0, count = rows.size(), begin = start[0], end = 0; k < count; ++k, begin = end) {
    end = start[k + 1];
    if (end - begin <= MatrixRows<T>::long_row) [[likely]]
      sum_row(entry_at, index, begin, end, scales[k], x, k, sums);
  }
}

template <class T, Index Width>
ARBORLU_VECTORISED void sum_block(const SubtractProduct<T>& p, Range rows, Index column,
                                  Sums<T, Width>& sums) {
  const MatrixRows<T>& a = p.a;
  if (a.is_plain())
    sum_short_rows(
        a, [values = a.values](Count e) { return Wide<T>(values[e]); }, rows, p.x.from(column), sums);
  else
    sum_short_rows(
        a, [&a](Count e) { return a.entry(e); }, rows, p.x.from(column), sums);
  const RowPiece* const last = a.pieces + a.piece_count;
  const auto is_before = [](const RowPiece& piece, Index row) { return piece.row < row; };
  for (const RowPiece* next = std::lower_bound(a.pieces, last, rows.begin, is_before);
       next != last && next->row < rows.end; next = std::lower_bound(next, last, next->row + 1, is_before))
    for (Index c = 0; c < Width; ++c)
      sums.keep(next->row - rows.begin, c, sum_long_row(p, next->row, column + c));
}

struct Reciprocals {
  alignas(64) double scale[block_rows], largest[block_rows];
};

// Measures column c of the sums, which is that column of the solution.
template <class T, Index Width>
void measure_block(const Residual<T>& functor, Range rows, Index column, const Sums<T, Width>& sums, Index c,
                   const Reciprocals& per, Maxima& out) {
  using R = Residual<T>;
  const SubtractProduct<T>& p = functor.product;
  const double *scales = p.a.row_scale + rows.begin, target = functor.levels.target;
  const T* b = &p.b(rows.begin, column);
  alignas(64) T r[block_rows];  // The residual may take the place of b, which the functor may need again.
  alignas(64) double sizes[block_rows], weights[block_rows];
  alignas(64) Count is_other[block_rows];
  double error = 0, relative_residual = 0, relative_rhs = 0, residual = 0, rhs = 0, row_norm = 0;
  Count others = 0;
#pragma omp simd reduction(max : error, relative_residual, relative_rhs, residual, rhs, row_norm) reduction(+ : others)
  for (Index k = 0; k < rows.size(); ++k) {
    const Wide<T> given(b[k]), difference = given * scales[k] - sums.product(k, c);
    r[k] = T(difference * per.scale[k]);
    const double size = sizes[k] = magnitude(difference), given_size = magnitude(given);
    const double d = weights[k] = sums.magnitude(k, c) + given_size * scales[k];
    is_other[k] = (size <= target * d ? 0 : 1) | (d <= std::numeric_limits<double>::max() ? 0 : 1);
    others += is_other[k];
    error = larger(error, (is_other[k] != 0 ? 0 : size) / (d + zero_guard));
    relative_residual =
        larger(relative_residual, (size + epsilon<T> / 16 * sums.magnitude(k, c)) * per.largest[k]);
    relative_rhs = larger(relative_rhs, given_size * scales[k] * per.largest[k]);
    residual = larger(residual, size * per.scale[k]);
    rhs = larger(rhs, given_size);
    row_norm = larger(row_norm, sums.norm(k) * per.scale[k]);
  }
  out.raise(R::relative_residual, relative_residual);
  out.raise(R::relative_rhs, relative_rhs);
  out.raise(R::residual, residual);
  out.raise(R::rhs, rhs);
  out.raise(R::row_norm, row_norm);
  for (Index k = 0; others > 0; ++k, --others) {
    while (is_other[k] == 0) ++k;
    const Index i = rows.begin + k;
    if (!std::isfinite(weights[k]) || p.a.is_long(i))
      call_for_rows(functor, {i, i + 1}, column, out);
    else
      functor.measure_closely(i, column, {0, 0, sums.norm(k), 0, 0}, sizes[k], weights[k], out);
  }
  for (int measure = R::componentwise; measure <= R::mixed; ++measure) out.raise(measure, error);
  std::copy_n(r, rows.size(), &p.r(rows.begin, column));
}

template <class T, Index Width>
ARBORLU_VECTORISED void take_columns(const Residual<T>& functor, Range range, Index column, Maxima* found) {
  const SubtractProduct<T>& p = functor.product;
  Sums<T, Width> sums;
  Reciprocals per;
  for (Index first = range.begin; first < range.end; first += block_rows) {
    const Range rows{first, std::min(first + block_rows, range.end)};
    sum_block(p, rows, column, sums);
#pragma omp simd
    for (Index k = 0; k < rows.size(); ++k) {
      per.scale[k] = reciprocal_of_scale(p.a.row_scale[rows.begin + k]);
      per.largest[k] = 1 / (sums.largest[k] + static_cast<double>(sums.largest[k] == 0));
    }
    for (Index c = 0; c < Width; ++c) measure_block(functor, rows, column + c, sums, c, per, found[c]);
  }
}

}  // namespace

template <class T>
void RowLoop<Residual<T>>::run(const Residual<T>& functor, Range rows, Range columns, Maxima* found) {
  const bool weighs = functor.weights.values != nullptr;
  if constexpr (!is_complex<T>)  // Complex magnitudes take longer than the loads that a group would save.
    if (columns.size() == column_group && !weighs)
      return take_columns<T, column_group>(functor, rows, columns.begin, found);
  for (Index c = columns.begin; c < columns.end; ++c, ++found)
    weighs ? call_for_rows(functor, rows, c, *found) : take_columns<T, 1>(functor, rows, c, found);
}

#define INSTANTIATE(T) template struct RowLoop<Residual<T>>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cpu
