// Functors that measure a solution.
#pragma once

#include "CplusplusFactor/functors/matrix_rows.h"
#include "CplusplusFactor/functors/segments.h"
#include "base/scramble.h"

namespace arborlu::detail {

// The levels that a row's residual is held against. rules.h says what they are for.
struct RowLevels {
  double target;      // The backward error that refinement aims at.
  double normwise;    // The weight of (the row's norm) (the norm of x) beside |A| |x| + |b|.
  double negligible;  // A row is negligible where |A| |x| + |b| is below this share of that product.
};

// r := b - A x, with the measures that judge x. Write d = |A| |x| + |b|.
template <class T>
struct Residual {
  static constexpr int maxima = 9;
  static constexpr bool counts = true;
  enum {
    rows_off_target,
    componentwise,  // |r| / d, but for what underflow explains.
    significant,    // The same, in the rows that are not negligible.
    mixed,          // |r| / (d + the normwise term).
    relative_residual,
    relative_rhs,  // Each row of r and of b is divided by its largest entry of A.
    residual,
    rhs,
    row_norm
  };
  SubtractProduct<T> product;
  RowLevels levels;
  const Maxima* x_norms;  // The Norms of each cell.
  CellMap map;
  Columns<double> weights;  // If not null, gets d, with the normwise term in negligible rows.

  ARBORLU_HD void operator()(Index i, Index c, Maxima& out) const { finish(i, c, product.sum(i, c), out); }

  ARBORLU_HD void finish(Index i, Index c, const RowSum<T>& sum, Maxima& out) const {
    const double scale = product.a.row_scale[i], unscale = 1 / scale;
    const Wide<T> given(product.b(i, c)), difference = given * scale - sum.product;
    product.r(i, c) = T(difference * unscale);
    const double size = magnitude(difference), given_size = magnitude(given),
                 d = sum.magnitude + given_size * scale;
    if (weights.values == nullptr && size <= levels.target * d && std::isfinite(d)) {
      const double error = size == 0 ? 0 : size / d;
      for (int measure = componentwise; measure <= mixed; ++measure) out.raise(measure, error);
    } else {
      measure_closely(i, c, sum, size, d, out);
    }
    // Under a huge x the computed residual can vanish by chance, so what rounding may have hidden is added.
    const double per_largest = sum.largest > 0 ? 1 / sum.largest : 1;
    out.raise(relative_residual, (size + epsilon<T> / 16 * sum.magnitude) * per_largest);
    out.raise(relative_rhs, given_size * scale * per_largest);
    out.raise(residual, size * unscale);
    out.raise(rhs, given_size);
    out.raise(row_norm, sum.norm * unscale);
  }

  // The normwise term is the smaller of those of the caller's system and of the scaled one.
  ARBORLU_HD void measure_closely(Index i, Index c, const RowSum<T>& sum, double size, double d,
                                  Maxima& out) const {
    constexpr double underflow = std::numeric_limits<Real<T>>::min() / epsilon<T>;
    const MatrixRows<T>& a = product.a;
    const double scaled_norm =
        sum.scaled_norm != 0 || a.is_long(i) ? sum.scaled_norm : a.scaled_norm(a.row(i));
    const double* norms = x_norms[map(i, c)].value;
    const double bound = std::fmin(sum.norm * norms[Norms<T>::plain], scaled_norm * norms[Norms<T>::scaled]);
    const double floored = d + (sum.norm + scaled_norm + a.row_scale[i]) * underflow;
    const bool is_negligible = d < levels.negligible * bound;
    if (weights.values) weights(i, c) = (d + (is_negligible ? levels.normwise * bound : 0)) / a.row_scale[i];
    if (!std::isfinite(d)) size = d;
    if (size == 0) return;
    const double error = size / floored;
    out.value[rows_off_target] += error <= levels.target ? 0 : 1;
    out.raise(componentwise, error);
    if (!is_negligible) out.raise(significant, error);
    out.raise(mixed, size / (d + levels.normwise * bound));
  }
};

// The terms of u^T A x, and in place of u those of |u|^T (|A| |x| + residual_weight |b - A x|).
template <class T>
struct BilinearTerms {
  static constexpr int maxima = 0;
  SubtractProduct<T> product;  // Its r takes the terms.
  Columns<T> u;
  bool conjugated;  // Of u.
  double residual_weight;

  ARBORLU_HD void operator()(Index i, Index c, Maxima& /*out*/) const {
    const RowSum<T> sum = product.sum(i, c);
    const Wide<T> factor = Wide<T>(conjugate_if(conjugated, u(i, c))) * (1 / product.a.row_scale[i]);
    const double residual = magnitude(Wide<T>(product.b(i, c)) * product.a.row_scale[i] - sum.product);
    product.r(i, c) = T(factor * sum.product);
    u(i, c) = static_cast<Real<T>>(magnitude(factor) * (sum.magnitude + residual_weight * residual));
  }
};

// Seeded random numbers whose size is between a half and the whole of each row's weight.
template <class T>
struct FillRandom {
  static constexpr int maxima = 0;
  Columns<const double> weights;
  bool divide;  // The weight is the reciprocal.
  std::uint32_t seed;
  Columns<T> x;

  ARBORLU_HD void operator()(Index i, Index c, Maxima& /*out*/) const {
    const std::uint64_t bits = scramble(scramble(std::uint64_t{seed} * most_columns + c + 1) + i);
    const double size = 0.5 + static_cast<double>(bits >> 11) * 0x1p-54;
    const double weight = divide ? 1 / weights(i, c) : weights(i, c);
    x(i, c) = static_cast<Real<T>>((bits & 1) != 0 ? size * weight : -size * weight);
  }
};

// The largest shares of a right-hand side with no zeros that its residual and Residual's weights are.
template <class T>
struct MeasureProbe {
  static constexpr int maxima = 2;
  enum { residual, amplification };
  Columns<const T> b, r;
  Columns<const double> weights;

  ARBORLU_HD void operator()(Index i, Index c, Maxima& out) const {
    const double size = magnitude(Wide<T>(b(i, c)));
    out.raise(residual, magnitude(Wide<T>(r(i, c))) / size);
    out.raise(amplification, weights(i, c) / size);
  }
};

}  // namespace arborlu::detail
