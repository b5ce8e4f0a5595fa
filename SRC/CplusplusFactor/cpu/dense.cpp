#include "CplusplusFactor/cpu/dense.h"

#include <algorithm>

#include "CplusplusFactor/cpu/blas.h"
#include "CplusplusFactor/cpu/prefetch.h"
#include "CplusplusFactor/cpu/small_front.h"
#include "CplusplusFactor/cpu/underflow.h"
#include "base/array.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Index narrow_triangle = 16;  // Triangles up to this order are solved by substitution in registers.
constexpr Index narrow_strip = 64;     // A lower triangular product computes strips this narrow in full.

template <class T>
constexpr Index strip_rows = 128 / sizeof(T);  // Two cache lines.

template <class T>
void check_growth(const Pivoting<T>& pivoting, const T* multipliers, Index begin, Index end) {
  int excessive = 0;
  for (Index i = begin; i < end; ++i) excessive |= pivoting.is_excessive(multipliers[i]);
  if (excessive != 0) pivoting.flag(breakdown);
}

// Turns the rows begin .. end - 1 of one column of L D, or of a pair's two, into multipliers.
template <class T>
void divide_by_pivot(const Pivoting<T>& pivoting, Index position, T* x, Count ld, Index begin, Index end) {
  if (pivoting.kind(position) == PivotKind::pair_first) {
    const PairInverse<T> inverse(pivoting.diagonal[position], pivoting.subdiagonal[position],
                                 pivoting.diagonal[position + 1], is_hermitian(pivoting.symmetry));
    for (Index i = begin; i < end; ++i) {
      const T first = x[i], second = x[i + ld];
      x[i] = inverse.first(first, second);
      x[i + ld] = inverse.second(first, second);
    }
    check_growth(pivoting, x + ld, begin, end);
  } else {
    const T inverse = T(1) / pivoting.diagonal[position];
    for (Index i = begin; i < end; ++i) x[i] *= inverse;
  }
  check_growth(pivoting, x, begin, end);
}

// X := X R^-1 for an upper triangular R of at most narrow_triangle columns. It takes one strip of rows at a
// time.
template <class T>
ARBORLU_VECTORISED void substitute(Index rows, Index n, T* x, Count ld, Strided<T> r, bool unit) {
  constexpr Index strip = strip_rows<T>;
  T inverse[narrow_triangle];
  for (Index j = 0; j < n; ++j) inverse[j] = unit ? T(1) : T(1) / r(j, j);
  const auto solve_strip = [&](T* top, auto count) {
    for (Index j = 0; j < n; ++j) {
      T sum[strip];
      for (Index i = 0; i < count; ++i) sum[i] = top[i + j * ld];
      for (Index k = 0; k < j; ++k) {
        const T factor = r(k, j);
#pragma omp simd
        for (Index i = 0; i < count; ++i) sum[i] = minus_product(sum[i], top[i + k * ld], factor);
      }
      for (Index i = 0; i < count; ++i) top[i + j * ld] = sum[i] * inverse[j];
    }
  };
  Index i = 0;
  for (; i + strip <= rows; i += strip) solve_strip(x + i, std::integral_constant<Index, strip>());
  if (i < rows) solve_strip(x + i, rows - i);
}

template <class T>
void solve_right(Index rows, Index n, T* x, Count ld, Strided<T> r, bool unit) {
  if (n <= narrow_triangle) return substitute(rows, n, x, ld, r, unit);
  const Index half = round_up(n / 2, narrow_triangle / 2);
  solve_right(rows, half, x, ld, r, unit);
  subtract_product<T>(rows, n - half, half, {x, 1, ld}, r.from(0, half), x + half * ld, ld);
  solve_right(rows, n - half, x + half * ld, ld, r.from(half, half), unit);
}

// X := L^-1 X for a unit lower triangular L. At the base of the recursion, strips of X are transposed so that
// substitute() can solve them.
template <class T>
void solve_left(Index n, Index columns, T* x, Count ld, Strided<T> l) {
  if (n <= narrow_triangle) {
    constexpr Index strip = 32;
    T transposed[strip * narrow_triangle];
    for (Index first = 0; first < columns; first += strip) {
      const Index count = std::min(strip, columns - first);
      for (Index j = 0; j < count; ++j)
        for (Index i = 0; i < n; ++i) transposed[j + i * strip] = x[i + (first + j) * ld];
      substitute(count, n, transposed, strip, l.transposed(), true);
      for (Index j = 0; j < count; ++j)
        for (Index i = 0; i < n; ++i) x[i + (first + j) * ld] = transposed[j + i * strip];
    }
    return;
  }
  const Index half = round_up(n / 2, narrow_triangle / 2);
  solve_left(half, columns, x, ld, l);
  subtract_product<T>(n - half, columns, half, l.from(half, 0), {x, 1, ld}, x + half, ld);
  solve_left(n - half, columns, x + half, ld, l.from(half, half));
}

template <class T>
ARBORLU_VECTORISED void finish_multipliers(const Pivoting<T>& pivoting, const TrsmOp<T>& op, T* x, T* w,
                                           Count w_ld, Index rows) {
  const bool hermitian = is_hermitian(pivoting.symmetry);
  for (Index j = 0; j < op.n; ++j) {
    T* column = x + Count{j} * op.x_ld;
    if (w == nullptr) {
      check_growth(pivoting, column, 0, rows);
      continue;
    }
    for (Index i = 0; i < rows; ++i) column[i] = conjugate_if(hermitian, w[i + j * w_ld]);
    const PivotKind kind = pivoting.kind(op.position + j);
    const Index back = kind == PivotKind::pair_second ? 1 : 0;
    if (kind != PivotKind::pair_first)
      divide_by_pivot(pivoting, op.position + j - back, column - back * Count{op.x_ld}, op.x_ld, 0, rows);
  }
}

// Conjugating X L^-H gives conj(X) L^-T, so W can be solved for with no conjugate of L.
template <class T>
void solve_symmetric(const Pivoting<T>& pivoting, const TrsmOp<T>& op, T* x, T* w, Count w_ld, Index rows) {
  for (Index j = 0; j < op.n; ++j)
    for (Index i = 0; i < rows; ++i)
      w[i + j * w_ld] = conjugate_if(is_hermitian(pivoting.symmetry), x[i + Count{j} * op.x_ld]);
  solve_right<T>(rows, op.n, w, w_ld, {op.block, op.block_ld, 1}, true);
  finish_multipliers(pivoting, op, x, w, w_ld, rows);
}

}  // namespace

template <class T>
void solve_rows(const Pivoting<T>& pivoting, const TrsmOp<T>& op, Range rows) {
  if (op.n == 0 || rows.size() <= 0) return;
  const FlushedUnderflow flushed(pivoting);
  const Strided<T> block{op.block, 1, op.block_ld};
  if (op.x_transposed)
    return solve_left(op.n, rows.size(), op.x + Count{rows.begin} * op.x_ld, op.x_ld, block);
  T* x = op.x + rows.begin;
  if (op.triangle == Triangle::lower_ld)
    return solve_symmetric(pivoting, op, x, op.w + rows.begin, op.x_ld, rows.size());
  const bool upper = op.triangle == Triangle::upper;
  solve_right(rows.size(), op.n, x, op.x_ld, upper ? block : block.transposed(), !upper);
  if (upper) finish_multipliers<T>(pivoting, op, x, nullptr, 0, rows.size());
}

// Neighbours share cache lines, and a solve writes each entry many times. So the rows are solved in a copy,
// which is padded to whole strips. What is to be read or written lies in other cores' caches, and is fetched
// all at once.
template <class T>
void solve_shared_rows(const Pivoting<T>& pivoting, const TrsmOp<T>& op, Range rows) {
  if (op.x_transposed || rows.size() <= 0) return solve_rows(pivoting, op, rows);
  const Index count = rows.size(), ld = round_up(count, strip_rows<T>);
  const Count size = Count{ld} * op.n;
  Array<T> copy(op.w != nullptr ? 2 * size : size);
  TrsmOp<T> own = op;
  own.x = copy.data();
  own.w = op.w != nullptr ? own.x + size : nullptr;
  own.x_ld = ld;
  for (Count j = 0; j < op.n; ++j) {
    const Range triangle = op.triangle == Triangle::upper ? Range{0, static_cast<Index>(j) + 1}
                                                          : Range{static_cast<Index>(j), op.n};
    prefetch(op.x + rows.begin + j * op.x_ld, count);
    prefetch(op.block + triangle.begin + j * op.block_ld, triangle.size());
  }
  for (Count j = 0; j < op.n; ++j)
    std::fill_n(std::copy_n(op.x + rows.begin + j * op.x_ld, count, own.x + j * ld), ld - count, T(0));
  solve_rows(pivoting, own, {0, ld});
  for (Count j = 0; j < op.n; ++j) {  // X goes last, since W may have the same place.
    if (op.w != nullptr) std::copy_n(own.w + j * ld, count, op.w + rows.begin + j * op.x_ld);
    std::copy_n(own.x + j * ld, count, op.x + rows.begin + j * op.x_ld);
  }
}

template <class T>
void multiply(const GemmOp<T>& op, Range rows, Range columns) {
  if (op.lower) rows.begin = std::max(rows.begin, columns.begin);
  if (op.k == 0 || rows.size() <= 0) return;
  if (op.lower && columns.size() > narrow_strip && rows.begin + narrow_strip < columns.end) {
    const Index middle = columns.begin + round_up(columns.size() / 2, 8);
    const Index split = std::clamp(middle, rows.begin, rows.end);
    multiply(op, {rows.begin, split}, {columns.begin, middle});
    multiply(op, {split, rows.end}, {columns.begin, middle});
    multiply(op, rows, {middle, columns.end});
    return;
  }
  const Strided<T> b = op.b_transposed ? Strided<T>{op.b, 1, op.b_ld} : Strided<T>{op.b, op.b_ld, 1};
  subtract_product<T>(rows.size(), columns.size(), op.k, {op.a + rows.begin, 1, op.a_ld},
                      b.from(0, columns.begin), op.c + rows.begin + Count{columns.begin} * op.c_ld, op.c_ld);
}

template <class T>
void factor_block(const Pivoting<T>& pivoting, const LuOp<T>& op) {
  const FlushedUnderflow flushed(pivoting);
  if (op.n <= small_front) return factor_small_block(pivoting, op);
  Index half = round_up(op.n / 2, narrow_triangle / 2);
  if (pivoting.kind(op.position + half) == PivotKind::pair_second) ++half;
  const Index rest = op.n - half, ld = op.ld;
  T *below = op.a + half, *right = op.a + Count{half} * ld, *corner = right + half;
  factor_block(pivoting, {op.a, half, ld, op.position});
  TrsmOp<T> panel{below, op.a, nullptr, rest, half, ld, ld, op.position, Triangle::upper, false};
  GemmOp<T> update{corner, below, right, rest, rest, half, ld, ld, ld, true, false, {}};
  Array<T> scaled;
  if (is_symmetric(pivoting.symmetry)) {
    scaled.resize(Count{rest} * half);
    solve_symmetric(pivoting, panel, below, scaled.data(), rest, rest);
    update = {corner, below, scaled.data(), rest, rest, half, ld, ld, rest, false, true, {}};
  } else {
    solve_rows(pivoting, panel, {0, rest});
    solve_left<T>(half, rest, right, ld, {op.a, 1, ld});
  }
  multiply(update, {0, rest}, {0, rest});
  factor_block(pivoting, {corner, rest, ld, op.position + half});
}

ARBORLU_INSTANTIATE(factor_block);
ARBORLU_INSTANTIATE(solve_rows);
ARBORLU_INSTANTIATE(solve_shared_rows);
ARBORLU_INSTANTIATE(multiply);

}  // namespace arborlu::detail::cpu
