// What the algorithms on tiles ask of a team, which is a block of a GPU's threads or one thread of a CPU.
//
// A team is Workers with these operations. A panel is `Width` columns in the team's own memory, which lie
// `Side` apart. No operation waits for the other threads, either before or after its work.
//
//     sums(count, length, term, store)        store(c, the sum of term(c, i) over i < length), for c < count
//     subtract<Side, Width>(m, n, a, x, y)    Y -= A X, for an m x n matrix and two panels
//     subtract_outer<Side, Width>(m, n, x, y, r)               R -= X Y^T, with no gaps between R's columns
//     substitute<Side, Width>(n, t, is_unit, forward, y)       Y := T^-1 Y, for n up to short_triangle
//
// T is lower triangular going forward, and upper triangular going backward.
#pragma once

#include "CplusplusFactor/lowrank/tiles.h"
#include "CplusplusFactor/result_tasks/workers.h"

namespace arborlu::detail::lowrank {

constexpr Index short_triangle = 32;

// Y := -A X, and then waits for all threads.
template <class Team, Index Side, Index Width, class T>
ARBORLU_HD void negative_product(Index m, Index n, Strided<T> a, const T* x, T* y) {
  Team::each_entry({0, m}, {0, Width}, [&](Index i, Index c) { y[i + c * Side] = 0; });
  Team::sync();
  Team::template subtract<Side, Width>(m, n, a, x, y);
  Team::sync();
}

template <class Team, class T>
ARBORLU_HD void copy_tile(const Copy<T>& job) {
  Team::each_entry({0, job.rows}, {0, job.columns}, [&](Index i, Index j) {
    job.to[i + j * job.rows] = job.strictly_lower && i <= j ? T(0) : job.from(i, j);
  });
}

}  // namespace arborlu::detail::lowrank
