// Columns of vectors, and the maxima that functors compute over them. A back end calls functor(row, column,
// maxima) for each row and column of a range, and keeps each column's maxima, which do not depend on the
// order of the calls.
#pragma once

#include <concepts>

#include "base/scalar.h"

namespace arborlu::detail {

constexpr Index most_columns = 64;  // Right-hand sides in flight at once.
constexpr Index column_group = 8;   // The solves' work arrays are one column wide, or a multiple of this.

template <class T>
struct Columns {
  T* values;
  Count ld;

  ARBORLU_HD T& operator()(Index row, Index column) const { return values[row + column * ld]; }
  Columns from(Count column) const { return {values + column * ld, ld}; }
  template <std::same_as<const T> Const>
  ARBORLU_HD operator Columns<Const>() const {
    return {values, ld};
  }
};

// The type of a functor's rows. One that runs over the entries of A declares `by_entry`.
template <class Functor>
concept ByEntry = Functor::by_entry;
template <class Functor>
using RowOf = std::conditional_t<ByEntry<Functor>, EntryIndex, Index>;

struct Maxima {
  static constexpr int capacity = 9;
  double value[capacity];

  // Raises maximum k to x, which is not negative. NaN counts as infinity.
  ARBORLU_HD void raise(int k, double x) {
    if (!(x <= value[k])) value[k] = x > 0 ? x : std::numeric_limits<double>::infinity();
  }
};

// A functor that declares `counts` adds to its first maximum instead. Sums of whole numbers do not depend on
// the order either.
template <class Functor>
ARBORLU_HD constexpr bool is_count(int k) {
  return k == 0 && requires { Functor::counts; };
}

template <class Functor>
ARBORLU_HD void merge_maxima(Maxima& into, const Maxima& found) {
  for (int k = 0; k < Functor::maxima; ++k)
    is_count<Functor>(k) ? static_cast<void>(into.value[k] += found.value[k]) : into.raise(k, found.value[k]);
}

// Raises a number that threads share, or adds to it. Non-negative doubles are ordered as their bits are.
ARBORLU_HD inline void merge_shared(double& shared, double x, bool count) {
  if (x == 0) return;
#ifdef __CUDA_ARCH__
  if (count)
    atomicAdd(&shared, x);
  else if (x > shared)
    atomicMax(reinterpret_cast<unsigned long long*>(&shared),
              static_cast<unsigned long long>(__double_as_longlong(x)));
#else
  for (double known = 0; count || x > known;) {
    double wanted = count ? known + x : x;
    if (__atomic_compare_exchange(&shared, &known, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) return;
  }
#endif
}

}  // namespace arborlu::detail
