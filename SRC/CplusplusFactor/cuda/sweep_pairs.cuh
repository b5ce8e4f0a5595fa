// What both kinds of task in a sweep of several columns are made of.
#pragma once

#include "CplusplusFactor/cuda/sweep_tasks.h"
#include "CplusplusFactor/cuda/tensor.cuh"

namespace arborlu::detail::cuda {

constexpr int sweep_threads = 160;

// A sweep with its lists, as the block of one part of the columns sees it.
template <class T>
struct WideSweep : Sweep<T> {
  SweepLists lists;

  __device__ int part() const { return static_cast<int>(blockIdx.x) & (lists.parts - 1); }
  __device__ int pitch() const { return pairs_in<T>(this->width); }
  __device__ int pairs() const { return min(pitch() - part() * part_pairs, part_pairs); }
  __device__ int* counter(Index front) const { return lists.counters + Count{front} * lists.parts + part(); }
  __device__ bool divides() const { return is_symmetric(this->divisors.symmetry); }

  __device__ Pair<T>* row(T* array, Count i) const {
    return global(reinterpret_cast<Pair<T>*>(array) + i * pitch() + part() * part_pairs);
  }

  __device__ Divisor<T> divisor(Index p) const {
    const Pivoting<T>& d = this->divisors;
    const PivotKind kind = d.kind(p);
    if (kind != PivotKind::pair_first && kind != PivotKind::pair_second)
      return {T(0), T(1) / d.diagonal[p], T(0)};
    const Index first = kind == PivotKind::pair_first ? p : p - 1;
    const PairInverse<T> inverse(d.diagonal[first], d.subdiagonal[first], d.diagonal[first + 1],
                                 is_hermitian(d.symmetry));
    return first == p ? Divisor<T>{T(0), inverse.a, inverse.b_above} : Divisor<T>{inverse.b, inverse.c, T(0)};
  }

  // One row of what DivideByPivots computes.
  __device__ Pair<T> divide(const Divisor<T>& d, Pair<T> before, Pair<T> own, Pair<T> after) const {
    return conjugate_if(is_complex<T> && is_hermitian(this->divisors.symmetry),
                        own * d.own + before * d.before + after * d.after);
  }
};

static_assert(parts_in<Complex<double>>(most_columns) <= 2, "WideSweep::part takes a mask for a remainder");

template <class T>
__device__ Pair<T> minus_multiple(Pair<T> c, T a, Pair<T> x) {
  if constexpr (is_complex<T>)
    return minus_product(c, a, x);
  else
    return {minus_product(c.re, a, x.re), minus_product(c.im, a, x.im)};
}

// Starts a copy from global to shared memory, which becomes zero if it is not wanted.
template <class R>
__device__ void copy_pair(Complex<R>* to, const Complex<R>* from, bool wanted) {
  if constexpr (sizeof(Complex<R>) == 16)
    copy_wide_async(to, from, wanted);
  else
    copy_async(to, from, wanted);
}

__device__ inline void await_own_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

__device__ inline void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace arborlu::detail::cuda
