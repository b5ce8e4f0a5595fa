// The two sweeps of a solve over dense fronts. A large front's products are shared among the threads that are
// free.
#pragma once

#include "CplusplusFactor/sweep.h"

namespace arborlu::detail::cpu {

template <class T>
void forward_fronts(const Sweep<T>& sweep, Range fronts);

template <class T>
void backward_fronts(const Sweep<T>& sweep, Range fronts);  // From the last to the first.

// Both fetch each front this many turns before its own. The caller may fetch the first ones.
constexpr Index fronts_ahead = 2;

// Starts to fetch what a sweep will read of a small front.
template <class T>
void prefetch_front(const Sweep<T>& sweep, const Front& front, bool forward);

}  // namespace arborlu::detail::cpu
