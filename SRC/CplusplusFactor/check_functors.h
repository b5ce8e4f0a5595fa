// Vector functors for the checks that few solves need.
#pragma once

#include "CplusplusFactor/vector_functors.h"

namespace arborlu::detail {

// A sum of products in twice the precision of a double (Ogita, Rump and Oishi).
struct CompensatedSum {
  double sum, lost = 0;

  ARBORLU_HD void add(double a, double b) {
    const double product =
        std::fma(a, b, 0.0);  // Unlike a * b, this cannot be contracted into the sums below.
    const double next = sum + product, taken = next - sum;
    lost += (sum - (next - taken)) + (product - taken) + std::fma(a, b, -product);
    sum = next;
  }
  ARBORLU_HD double value() const { return sum + lost; }
};

// r := b - A x, right to its last digits even where |A| |x| is 1 / epsilon times larger.
template <class T>
struct ExactResidual {
  static constexpr int maxima = 0;
  MatrixRows<T> a;
  Columns<const T> b, x;
  Columns<T> r;

  ARBORLU_HD void operator()(Index i, Index c, Maxima& /*out*/) const {
    CompensatedSum re{real_part(b(i, c))}, im{imaginary_part(b(i, c))};
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      const T entry = a.value(a.source ? a.source[e] : e), unknown = x(a.index[e], c);
      re.add(-real_part(entry), real_part(unknown));
      if constexpr (is_complex<T>) {
        re.add(entry.im, unknown.im);
        im.add(-entry.re, unknown.im);
        im.add(-entry.im, unknown.re);
      }
    }
    if constexpr (is_complex<T>)
      r(i, c) = T(Wide<T>(re.value(), im.value()));
    else
      r(i, c) = T(re.value());
  }
};

// Finds the first entry of a symmetric pattern that differs from its mirror image by more than the tolerance,
// once scaled. Maximum 0 is the end of `entries` less its place.
template <class T>
struct FindAsymmetry {
  static constexpr int maxima = 1;
  MatrixRows<T> a;  // Conjugated if the matrix is to be Hermitian.
  const Index* rows;
  const double* scale;
  Range entries;
  double tolerance;

  ARBORLU_HD void operator()(Index k, Index /*column*/, Maxima& out) const {
    const Index e = entries.begin + k, i = rows[e], j = a.index[e];
    if (j > i) return;
    const Count mirror = a.lower_bound(j, i);
    const double difference = rough_magnitude(Wide<T>(a.values[e]) - Wide<T>(a.value(mirror)));
    if (difference * scale[i] * scale[j] > tolerance) out.raise(0, entries.end - e);
  }
};

}  // namespace arborlu::detail
