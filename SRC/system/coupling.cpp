#include "system/coupling.h"

namespace arborlu::detail {
namespace {

// Gauss-Jordan elimination on the largest entries. Where the span has vectors that lie in different blocks,
// this separates them. The rounding errors that it leaves in the other blocks would hide a small coupling.
template <class T>
void separate(const ScaledSystem<T>& a, Basis<T>& basis) {
  using W = Wide<T>;
  for (Array<W>& x : basis) {
    a.normalise(x);
    const double largest = a.largest(x);
    Array<W> peak = x;
    std::replace_if(
        peak.begin(), peak.end(), [&](W entry) { return rough_magnitude(entry) < largest; }, W(0));
    const double pivot = real_part(a.dot(peak, x));
    for (Array<W>& other : basis)
      if (&other != &x) ScaledSystem<T>::subtract(a.dot(peak, other) * (1 / pivot), x, other);
  }
  for (Array<W>& x : basis) x = a.purged(x);
}

}  // namespace

// Each left vector is divided by its bound, so one product with their sum gives the sum of their shares.
// Unequal weights keep opposite shares from cancelling.
template <class T>
bool are_coupled(const ScaledSystem<T>& a, Index member, Basis<T> left, Basis<T> right) {
  using W = Wide<T>;
  separate(a, left);
  separate(a, right);
  return std::ranges::any_of(right, [&](const Array<W>& v) {
    const Array<double> sizes = a.weigh(member, v, true);
    Array<W> sum(v.size(), W(0));
    for (Index j = 0; j < length(left); ++j) {
      const double bound = a.weighted_norm(left[j], sizes), weight = std::exp2(1.0 * j / length(left));
      if (std::isnormal(bound)) ScaledSystem<T>::subtract(W(weight / bound), left[j], sum);
    }
    return magnitude(a.product(member, sum, v).value) > std::cbrt(epsilon<T>);
  });
}

ARBORLU_INSTANTIATE(are_coupled);

}  // namespace arborlu::detail
