// Goto's blocking, around one real kernel. A complex product is the real one in which each entry of A is the
// block [re -im; im re], and each of B and C the column [re; im] (Van Zee's 1m method).
#include "CplusplusFactor/cpu/packed_product.h"

#include <algorithm>
#include <cstring>

#include "base/array.h"

#ifdef __x86_64__
#define ARBORLU_TARGET(features) __attribute__((flatten, target(features)))
#define ARBORLU_SUPPORTS(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define ARBORLU_TARGET(features)
#define ARBORLU_SUPPORTS(feature) false
#endif

namespace arborlu::detail::cpu {
namespace {

// Counted in real numbers, these keep a strip of B in the first-level cache, a block of A in the second, and
// a block of B in the third.
constexpr Index block_depth = 256, block_rows = 192, block_columns = 768;

// The kernel holds a tile of C in registers, which is Down vectors high and Across columns wide.
template <class T, int VectorBytes, int Down, int Across>
class Product {
 public:
  static void subtract(Index m, Index n, Index k, Strided<T> a, Strided<T> b, T* c, Count c_ld) {
    if (m == 1 && a.column_step == 1 && c_ld == 1) return subtract_row(n, k, a.values, b, c);
    const Index depth = std::min(k * parts, block_depth);
    Array<R> left(Count{round_up(std::min(m * parts, block_rows), strip_rows)} * depth);
    Array<R> right(Count{round_up(std::min(n, block_columns), Across)} * depth);
    for (Index j = 0; j < n; j += block_columns)
      for (Index p = 0; p < k; p += block_depth / parts) {
        const Index columns = std::min(n - j, block_columns), inner = std::min(k - p, block_depth / parts);
        pack_right(b.from(p, j), inner, columns, right.data());
        for (Index i = 0; i < m; i += block_rows / parts) {
          const Index rows = std::min(m - i, block_rows / parts);
          pack_left(a.from(i, p), rows, inner, left.data());
          multiply_block(rows * parts, columns, inner * parts, left.data(), right.data(),
                         reinterpret_cast<R*>(c + i + j * c_ld), c_ld * parts);
        }
      }
  }

 private:
  using R = Real<T>;
  static constexpr Index parts = is_complex<T> ? 2 : 1, lanes = VectorBytes / sizeof(R),
                         strip_rows = Down * lanes;

  // One row uses each entry of B once, so B is read where it lies, along whichever direction is contiguous.
  static void subtract_row(Index n, Index k, const T* a, Strided<T> b, T* __restrict c) {
    if (b.row_step != 1) {
      for (Index p = 0; p < k; ++p) {
        const T* row = &b(p, 0);
        for (Index j = 0; j < n; ++j) c[j] = minus_product(c[j], a[p], row[j]);
      }
      return;
    }
    for (Index j = 0; j < n; ++j) {
      const T* column = &b(0, j);
      R re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
      for (Index p = 0; p < k; ++p) {
        const T term = a[p] * column[p];
        re += real_part(term);
        im += imaginary_part(term);
      }
      if constexpr (is_complex<T>)
        c[j] -= T(re, im);
      else
        c[j] -= re;
    }
  }

  static void pack_left(Strided<T> a, Index rows, Index inner, R* to) {
    for (Index top = 0; top < rows; top += strip_rows / parts) {
      const Index count = std::min(rows - top, strip_rows / parts);
      for (Index p = 0; p < inner; ++p, to += parts * strip_rows) {
        if (a.row_step == 1 && count * parts == strip_rows) {
          std::memcpy(to, &a(top, p), strip_rows * sizeof(R));
        } else {
          std::fill_n(to, strip_rows, R(0));
          for (Index i = 0; i < count; ++i) std::memcpy(to + i * parts, &a(top + i, p), sizeof(T));
        }
        for (Index i = 0; i < strip_rows && is_complex<T>; i += 2) {
          to[strip_rows + i] = -to[i + 1];
          to[strip_rows + i + 1] = to[i];
        }
      }
    }
  }

  static void pack_right(Strided<T> b, Index inner, Index columns, R* to) {
    for (Index first = 0; first < columns; first += Across)
      for (Index p = 0; p < inner; ++p, to += parts * Across) {
        if (!is_complex<T> && b.column_step == 1 && first + Across <= columns) {
          std::memcpy(to, &b(p, first), Across * sizeof(R));
          continue;
        }
        for (Index j = 0; j < Across; ++j) {
          const T entry = first + j < columns ? b(p, first + j) : T(0);
          to[j] = real_part(entry);
          if constexpr (is_complex<T>) to[Across + j] = entry.im;
        }
      }
  }

  static void multiply_block(Index rows, Index columns, Index inner, const R* left, const R* right, R* c,
                             Count ld) {
    for (Index j = 0; j < columns; j += Across)
      for (Index i = 0; i < rows; i += strip_rows)
        multiply_strips(std::min(rows - i, strip_rows), std::min(columns - j, Across), inner,
                        left + Count{i} * inner, right + Count{j} * inner, c + i + j * ld, ld);
  }

  static void multiply_strips(Index rows, Index columns, Index inner, const R* left, const R* right, R* c,
                              Count ld) {
    using Vector [[gnu::vector_size(VectorBytes), gnu::aligned(sizeof(R)), gnu::may_alias]] = R;
    Vector sums[Across][Down] = {};
    for (Index j = 0; j < columns; ++j)
      for (Index i = 0; i < Down; ++i) __builtin_prefetch(c + std::min(i * lanes, rows - 1) + j * ld);
    for (Index p = 0; p < inner; ++p, left += strip_rows, right += Across)
#pragma GCC unroll 8
      for (int j = 0; j < Across; ++j)
#pragma GCC unroll 3
        for (int i = 0; i < Down; ++i)
          sums[j][i] += *reinterpret_cast<const Vector*>(left + i * lanes) * right[j];
    if (rows == strip_rows && columns == Across) {
#pragma GCC unroll 8
      for (int j = 0; j < Across; ++j)
#pragma GCC unroll 3
        for (int i = 0; i < Down; ++i) *reinterpret_cast<Vector*>(c + i * lanes + j * ld) -= sums[j][i];
      return;
    }
    R held[Across][strip_rows];
#pragma GCC unroll 8
    for (int j = 0; j < Across; ++j)
#pragma GCC unroll 3
      for (int i = 0; i < Down; ++i) *reinterpret_cast<Vector*>(held[j] + i * lanes) = sums[j][i];
    for (Index j = 0; j < columns; ++j)
      for (Index i = 0; i < rows; ++i) c[i + j * ld] -= held[j][i];
  }
};

template <class T, class... Arguments>
ARBORLU_TARGET("avx512f,fma")
void with_avx512(Arguments... arguments) {
  Product<T, 64, 3, 8>::subtract(arguments...);
}

template <class T, class... Arguments>
ARBORLU_TARGET("avx2,fma")
void with_avx2(Arguments... arguments) {
  Product<T, 32, 2, 6>::subtract(arguments...);
}

}  // namespace

bool has_wide_vectors() { return ARBORLU_SUPPORTS("avx2") && ARBORLU_SUPPORTS("fma"); }

template <class T>
void packed_product(Index m, Index n, Index k, Strided<T> a, Strided<T> b, T* c, Count c_ld) {
  if (ARBORLU_SUPPORTS("avx512f")) return with_avx512<T>(m, n, k, a, b, c, c_ld);
  if (has_wide_vectors()) return with_avx2<T>(m, n, k, a, b, c, c_ld);
  Product<T, 16, 2, 6>::subtract(m, n, k, a, b, c, c_ld);
}

#define INSTANTIATE(T) template void packed_product(Index, Index, Index, Strided<T>, Strided<T>, T*, Count);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cpu
