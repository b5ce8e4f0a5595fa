// The solve of several columns on a GPU. A sweep is one launch, in which each block takes a task: a strip of
// one front's rows, or a bundle of small fronts. Producers come before consumers and blocks start in order,
// so a task only ever waits for one that is running.
//
// Each front has a counter. Going forward it counts the tasks of its children that have sent their rows, and
// then its own strips of pivots that are solved. Going backward it counts only those strips.
#pragma once

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {

// The kernels move a row of the work array in pairs of real numbers: two real columns, or one complex column.
template <class T>
using Pair = Complex<Real<T>>;

template <class T>
ARBORLU_HD constexpr int pairs_in(Index width) {
  return is_complex<T> ? width : width / 2;
}

// A block takes one part of the columns, with this many pairs. Each part has counters of its own.
constexpr int part_pairs = 32;

template <class T>
constexpr int parts_in(Index width) {
  return divide_up(pairs_in<T>(width), part_pairs);
}

// The tensor cores take rows in octets, so the rows of a front's update begin at a multiple of eight. Going
// forward the strips cover all these rows, and going backward only the pivots.
constexpr Index octet = 8;

ARBORLU_HD inline Index update_top(const Front& f) { return round_up(f.pivots, octet); }

constexpr int most_bundled_fronts = 20;
constexpr Index most_bundled_pivots = 12;  // A thread keeps them in its registers.

// A bundle's fronts share this much memory for what describes them.
template <class T>
constexpr int bundle_bytes = 3500 * sizeof(T);

// One row of the inverse of D, at the pivot before, its own and the one after.
template <class T>
struct Divisor {
  T before, own, after;
};

// The offsets in bytes of what describes a bundled front. Its rows of the factor come first.
template <class T>
struct BundleLayout {
  int pitch, divisors, targets, starts, end;

  ARBORLU_HD BundleLayout(int size, int pivots)
      : pitch(round_up(pivots, 2)),
        divisors(size * pitch * int{sizeof(T)}),
        targets(divisors + pivots * int{sizeof(Divisor<T>)}),
        starts(targets + (size - pivots) * int{sizeof(Index)}),
        end(round_up(starts + (size + 1) * int{sizeof(Index)}, 2 * int{sizeof(T)})) {}
};

struct Member {
  Index front;
  int place;  // In the bundle's memory.
};

struct SweepTask {
  Index first;    // A strip's front, or a bundle's first member.
  Index number;   // Of a strip within its front.
  Index members;  // 0 for a strip.
};

// What a front waits for.
struct Link {
  Index arrivals;  // The tasks that send to it.
  Index parent;    // In the plan's order, or none.
  Index parent_first, parent_strips;
};

struct SweepLists {
  const SweepTask* tasks;
  const Member* members;
  const Link* links;
  int* counters;  // By front, and then by part.
  int parts;
};

template <class T>
void run_sweep_tasks(Queue queue, const Sweep<T>& sweep, const SweepLists& lists, Index tasks, bool forward);

}  // namespace arborlu::detail::cuda
