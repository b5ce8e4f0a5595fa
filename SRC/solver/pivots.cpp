#include "solver/pivots.h"

namespace arborlu::detail {
namespace {

template <class T>
void split_pair(T& first, T& second, T off, bool hermitian) {
  if (!hermitian) {
    second = first / off * second - off;
    first = off;
    return;
  }
  const Real<T> a = real_part(first), c = real_part(second), b = magnitude(off), mean = (a + c) / 2;
  const Real<T> larger = mean + std::copysign(std::hypot((a - c) / 2, b), mean);
  first = larger;
  second = a / larger * c - b / larger * b;  // From the determinant, since the difference would cancel.
}

}  // namespace

template <class T>
Array<T> spectrum_of(PivotValues<T> pivots, const Tree& tree, Symmetry symmetry, double null_level,
                     bool any_may_be_null) {
  Array<T>& values = pivots.diagonal;
  for (Index p = 0; p < length(values); ++p) {
    const PivotKind kind = tree.kinds.empty() ? PivotKind::single : tree.kinds[p];
    if (kind == PivotKind::pair_first)
      split_pair(values[p], values[p + 1], pivots.subdiagonal[p], is_hermitian(symmetry));
    if ((any_may_be_null || kind == PivotKind::null) && magnitude(values[p]) <= null_level) values[p] = 0;
  }
  return std::move(values);
}

#define INSTANTIATE(T) template Array<T> spectrum_of(PivotValues<T>, const Tree&, Symmetry, double, bool);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
