// A few scalars that are worked on side by side, such as one row of several right-hand sides.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/scalar.h"

namespace arborlu::detail::cpu {

template <class T, Index Width>
struct Line {
  T value[Width];

  void add(const Line& other) {
#pragma omp simd
    for (Index c = 0; c < Width; ++c) value[c] += other.value[c];
  }
  void subtract(T factor, const Line& other) {
#pragma omp simd
    for (Index c = 0; c < Width; ++c) value[c] = minus_product(value[c], factor, other.value[c]);
  }
  Line times(T factor) const {
    Line result;
#pragma omp simd
    for (Index c = 0; c < Width; ++c) result.value[c] = value[c] * factor;
    return result;
  }
};

// The compiler keeps a line in registers only if it is made of vectors. With two of them, it is passed alike
// whichever vector units a function is compiled for.
template <class T, Index Width>
requires(!is_complex<T> && Width > 1) struct Line<T, Width> {
  using Vector [[gnu::vector_size(4 * sizeof(T)), gnu::aligned(sizeof(T))]] = T;
  static constexpr Index vectors = Width / 4;
  Vector value[vectors];

  void add(const Line& other) {
#pragma GCC unroll 2
    for (Index v = 0; v < vectors; ++v) value[v] += other.value[v];
  }
  void subtract(T factor, const Line& other) {
#pragma GCC unroll 2
    for (Index v = 0; v < vectors; ++v) value[v] -= factor * other.value[v];
  }
  Line times(T factor) const {
    Line result;
#pragma GCC unroll 2
    for (Index v = 0; v < vectors; ++v) result.value[v] = value[v] * factor;
    return result;
  }
};

// Some columns of a row-major array.
template <class T, Index Width>
struct Lines {
  T* values;
  Index row_length;

  T* row(Count i) const { return values + i * (Width == 1 ? 1 : row_length); }
  Line<T, Width> load(Count i) const {
    Line<T, Width> line;
    const auto* from = reinterpret_cast<const std::byte*>(row(i));
#pragma GCC unroll 8
    for (auto& part : line.value) std::memcpy(&part, std::exchange(from, from + sizeof(part)), sizeof(part));
    return line;
  }
  void store(Count i, const Line<T, Width>& line) const {
    auto* to = reinterpret_cast<std::byte*>(row(i));
#pragma GCC unroll 8
    for (const auto& part : line.value)
      std::memcpy(std::exchange(to, to + sizeof(part)), &part, sizeof(part));
  }

  // Copies the first rows of another array, each times its factor if there are any.
  void take(const Lines& from, Count rows, const T* factors) const {
    if constexpr (Width > 1) {
      for (Count i = 0; i < rows; ++i) store(i, factors ? from.load(i).times(factors[i]) : from.load(i));
    } else if (factors) {
#pragma omp simd
      for (Count i = 0; i < rows; ++i) values[i] = from.values[i] * factors[i];
    } else {
      std::memcpy(values, from.values, rows * sizeof(T));
    }
  }
};

// Covers 0 .. count - 1 by calls of work(first, length). Each length is a constant: Most, or a smaller power
// of two.
template <Index Most, class Work>
void in_blocks(Index count, Work work, Index first = 0) {
  for (; first + Most <= count; first += Most) work(first, std::integral_constant<Index, Most>());
  if constexpr (Most > 1) in_blocks<Most / 2>(count, work, first);
}

}  // namespace arborlu::detail::cpu
