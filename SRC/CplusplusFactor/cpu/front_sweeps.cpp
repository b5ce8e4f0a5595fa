#include "CplusplusFactor/cpu/front_sweeps.h"

#include "CplusplusFactor/cpu/blas.h"
#include "CplusplusFactor/cpu/lines.h"
#include "CplusplusFactor/cpu/prefetch.h"
#include "CplusplusFactor/cpu/small_front.h"
#include "CplusplusFactor/functors/columns.h"
#include "base/parallel.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Index rows_in_registers = 4;     // Enough independent sums to hide the latency of each.
constexpr Index narrow_triangle = 16;      // Triangles up to this order are solved by plain substitution.
constexpr Index strip_scalars = 4096;      // This many scalars of a work array are held on the stack.
constexpr Count shared_entries = 1 << 15;  // One thread's part of a product.

template <class T>
ARBORLU_VECTORISED void subtract_small(Index rows, Index inner, Strided<T> a, const T* __restrict x,
                                       T* __restrict y) {
  if (a.row_step == 1) {
    for (Index k = 0; k < inner; ++k)
      for (Index i = 0; i < rows; ++i) y[i] = minus_product(y[i], a.values[i + k * a.column_step], x[k]);
    return;
  }
  for (Index i = 0; i < rows; ++i) {
    const T* row = a.values + i * a.row_step;
    Real<T> re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
    for (Index k = 0; k < inner; ++k) {
      const T term = row[k] * x[k];
      re += real_part(term);
      im += imaginary_part(term);
    }
    if constexpr (is_complex<T>)
      y[i] -= T(re, im);
    else
      y[i] -= re;
  }
}

// Y -= A X, for row-major X and Y.
template <class T>
void subtract(Index rows, Index inner, Strided<T> a, const T* x, T* y, Index width) {
  constexpr Count small_product = 2048;
  if (width == 1 && Count{rows} * inner <= small_product) return subtract_small(rows, inner, a, x, y);
  subtract_product<T>(width, rows, inner, {x, 1, width}, a.transposed(), y, width);
}

// The rows in one thread's part of a product. They depend on the shape alone, so the order of the sums does
// not depend on the number of threads.
Index share(Index inner) {
  return static_cast<Index>(std::max<Count>(shared_entries / std::max(inner, 1), 256));
}

template <class T>
ARBORLU_VECTORISED void substitute(Index n, Strided<T> t, bool unit, bool forward, T* x, Index width) {
  for (Index step = 0; step < n; ++step) {
    const Index k = forward ? step : n - 1 - step;
    const Range later = forward ? Range{k + 1, n} : Range{0, k};
    T* known = x + Count{k} * width;
    if (!unit) {
      const T inverse = T(1) / t(k, k);
      for (Index c = 0; c < width; ++c) known[c] *= inverse;
    }
    if (width == 1) {
      const T value = *known;
      for (Index i = later.begin; i < later.end; ++i) x[i] = minus_product(x[i], t(i, k), value);
      continue;
    }
    for (Index i = later.begin; i < later.end; ++i) {
      const T factor = t(i, k);
#pragma omp simd
      for (Index c = 0; c < width; ++c)
        x[Count{i} * width + c] = minus_product(x[Count{i} * width + c], factor, known[c]);
    }
  }
}

// t is lower triangular going forward, and upper going backward.
template <class T>
void solve_triangle(Index n, Strided<T> t, bool unit, bool forward, T* x, Index width) {
  if (n <= narrow_triangle) return substitute(n, t, unit, forward, x, width);
  const Index half = round_up(n / 2, narrow_triangle / 2);
  const Range early = forward ? Range{0, half} : Range{half, n},
              late = forward ? Range{half, n} : Range{0, half};
  const auto rows = [&](Count i) { return x + i * width; };
  solve_triangle(early.size(), t.from(early.begin, early.begin), unit, forward, rows(early.begin), width);
  parallel_ranges(late.size(), share(early.size()), [&](Count begin, Count end) {
    const auto first = static_cast<Index>(late.begin + begin);
    subtract(static_cast<Index>(end - begin), early.size(), t.from(first, early.begin), rows(early.begin),
             rows(first), width);
  });
  solve_triangle(late.size(), t.from(late.begin, late.begin), unit, forward, rows(late.begin), width);
}

template <class T>
void copy_row(const T* from, Index width, T* to) {
  if (width == 1) *to = *from;
  for (Index c = 0; c + column_group <= width; c += column_group)
    std::memcpy(to + c, from + c, column_group * sizeof(T));
}

// Adds what the children passed to some rows of a front to the rows of `sums`.
template <class T, Index Width>
ARBORLU_VECTORISED void receive_rows(const Sweep<T>& s, const Front& f, Range rows, T* sums) {
  for (Index i = rows.begin; i < rows.end; ++i)
    for (Index column = 0; column < s.width; column += Width) {
      const Lines<T, Width> to{sums + column, s.width}, inbox{s.inbox + column, s.width};
      Line<T, Width> sum = to.load(i - rows.begin);
      for (auto [slot, end] = s.inbox_of(f, i); slot < end; ++slot) sum.add(inbox.load(f.inbox + slot));
      to.store(i - rows.begin, sum);
    }
}

template <class T>
void forward_front(const Sweep<T>& s, const Front& f) {
  const Index width = s.width;
  const auto receive = width == 1 ? receive_rows<T, 1> : receive_rows<T, column_group>;
  receive(s, f, {0, f.pivots}, s.pivot_row(f, 0));
  solve_triangle(f.pivots, s.triangle(f), !s.upper, true, s.pivot_row(f, 0), width);
  parallel_ranges(f.updates(), std::min(strip_scalars / width, 2 * share(f.pivots)),
                  [&](Count begin, Count end) {
                    const auto first = static_cast<Index>(begin), count = static_cast<Index>(end - begin);
                    T sums[strip_scalars];
                    std::fill_n(sums, count * width, T(0));
                    receive(s, f, {f.pivots + first, f.pivots + first + count}, sums);
                    if (f.pivots > 0)
                      subtract(count, f.pivots, s.panel(f).from(first, 0), s.pivot_row(f, 0), sums, width);
                    for (Index j = 0; j < count; ++j)
                      copy_row(sums + j * width, width, s.outgoing_row(f, first + j));
                  });
}

template <class T>
void backward_front(const Sweep<T>& s, const Front& f) {
  const Index width = s.width, strip = strip_scalars / width;
  parallel_ranges(f.pivots, share(f.updates()), [&](Count begin, Count end) {
    const auto top = static_cast<Index>(begin);
    T known[strip_scalars];
    for (Index first = 0; first < f.updates(); first += strip) {
      const Index count = std::min(strip, f.updates() - first);
      for (Index j = 0; j < count; ++j) copy_row(s.known_row(f, first + j), width, known + j * width);
      subtract(static_cast<Index>(end - begin), count, s.panel(f).from(first, top).transposed(), known,
               s.pivot_row(f, top), width);
    }
  });
  solve_triangle(f.pivots, s.triangle(f).transposed(), !s.upper, false, s.pivot_row(f, 0), width);
}

// A small front's rows are held on the stack, `Width` columns at a time. Each is summed in a register, from
// the rows that are already solved.
template <class T, Index Width>
ARBORLU_VECTORISED void forward_small(const Sweep<T>& s, const Front& f) {
  const Strided<T> triangle = s.triangle(f), panel = s.panel(f);
  const Index* slots = s.inbox_slots + f.list;
  for (Index column = 0; column < s.width; column += Width) {
    const Lines<T, Width> x{s.x + column, s.width}, inbox{s.inbox + column, s.width};
    const auto add_received = [&](Index i, Line<T, Width> sum) {
      for (auto [slot, end] = s.inbox_of(f, i); slot < end; ++slot) sum.add(inbox.load(f.inbox + slot));
      return sum;
    };
    Line<T, Width> solved[small_front];
    for (Index i = 0; i < f.pivots; ++i) {
      Line<T, Width> sum = add_received(i, x.load(f.first + i));
      for (Index k = 0; k < i; ++k) sum.subtract(triangle(i, k), solved[k]);
      if (s.upper) sum = sum.times(T(1) / triangle(i, i));
      x.store(f.first + i, solved[i] = sum);
    }
    const auto pass_on = [&](Index first, auto count) {
      Line<T, Width> sums[count] = {};
      for (Index k = 0; k < f.pivots; ++k)
        for (Index j = 0; j < count; ++j)
          sums[j].subtract(panel.values[first + j + k * panel.column_step], solved[k]);
      for (Index j = 0; j < count; ++j)
        inbox.store(f.outbox + slots[first + j], add_received(f.pivots + first + j, sums[j]));
    };
    in_blocks<rows_in_registers>(f.updates(), pass_on);
  }
}

template <class T, Index Width>
ARBORLU_VECTORISED void backward_small(const Sweep<T>& s, const Front& f) {
  const Strided<T> triangle = s.triangle(f), panel = s.panel(f);
  const Index* positions = s.list + f.list;
  for (Index column = 0; column < s.width; column += Width) {
    const Lines<T, Width> x{s.x + column, s.width};
    Line<T, Width> rows[small_front];
    const auto take_known = [&](Index first, auto count) {
      Line<T, Width> sums[count];
      for (Index i = 0; i < count; ++i) sums[i] = x.load(f.first + first + i);
      for (Index j = 0; j < f.updates(); ++j) {
        const Line<T, Width> known = x.load(positions[j]);
        for (Index i = 0; i < count; ++i)
          sums[i].subtract(panel.values[j + (first + i) * panel.column_step], known);
      }
      for (Index i = 0; i < count; ++i) rows[first + i] = sums[i];
    };
    in_blocks<rows_in_registers>(f.pivots, take_known);
    for (Index i = f.pivots - 1; i >= 0; --i) {
      Line<T, Width> sum = rows[i];
      for (Index k = f.pivots - 1; k > i; --k) sum.subtract(triangle(k, i), rows[k]);
      if (s.upper) sum = sum.times(T(1) / triangle(i, i));
      x.store(f.first + i, rows[i] = sum);
    }
  }
}

}  // namespace

template <class T>
void prefetch_front(const Sweep<T>& sweep, const Front& f, bool forward) {
  if (f.size > small_front) return;
  prefetch(sweep.arena + f.lower, Count{sweep.upper ? f.pivots : f.size} * f.pivots);
  if (sweep.upper) prefetch(sweep.arena + f.upper, Count{f.updates()} * f.pivots);
  prefetch((forward ? sweep.inbox_slots : sweep.list) + f.list, f.updates());
  if (forward) prefetch(sweep.inbox_starts + f.inbox_starts(), f.size);
  if (sweep.width > 1) prefetch(sweep.pivot_row(f, 0), Count{f.pivots} * sweep.width);
}

template <class T>
void forward_fronts(const Sweep<T>& sweep, Range fronts) {
  for (Index k = fronts.begin; k < fronts.end; ++k) {
    const Front& f = sweep.fronts[k];
    if (k + fronts_ahead < fronts.end) prefetch_front(sweep, sweep.fronts[k + fronts_ahead], true);
    if (f.size > small_front)
      forward_front(sweep, f);
    else
      sweep.width == 1 ? forward_small<T, 1>(sweep, f) : forward_small<T, column_group>(sweep, f);
  }
}

template <class T>
void backward_fronts(const Sweep<T>& sweep, Range fronts) {
  for (Index k = fronts.end - 1; k >= fronts.begin; --k) {
    const Front& f = sweep.fronts[k];
    if (k - fronts_ahead >= fronts.begin) prefetch_front(sweep, sweep.fronts[k - fronts_ahead], false);
    if (f.size > small_front)
      backward_front(sweep, f);
    else
      sweep.width == 1 ? backward_small<T, 1>(sweep, f) : backward_small<T, column_group>(sweep, f);
  }
}

ARBORLU_INSTANTIATE(prefetch_front);
ARBORLU_INSTANTIATE(forward_fronts);
ARBORLU_INSTANTIATE(backward_fronts);

}  // namespace arborlu::detail::cpu
