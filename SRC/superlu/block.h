// One rank's part of A, as a view of compressed arrays.
#pragma once

#include <functional>
#include <limits>
#include <numeric>
#include <string_view>

#include "superlu/common.h"

namespace arborlu::superlu {

// The lines first .. first + count - 1: rows or, in ARBORLU_CSC, columns.
template <class T>
struct Block {
  arborlu_format format;
  int_t n, first, count;
  const int_t* starts;
  const int_t* indices;
  const T* values;

  int_t entries() const { return count > 0 ? starts[count] : 0; }

  // visit(line, index, value), with the line in global terms.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (int_t i = 0; i < count; ++i)
      for (int_t e = starts[i]; e < starts[i + 1]; ++e) visit(first + i, indices[e], values[e]);
  }

  Matrix<T> matrix() const {
    static constexpr int_t no_lines = 0;
    const int_t* const lines = count > 0 ? starts : &no_lines;
    if (format == ARBORLU_CSC) return {format, n, entries(), indices, lines, values};
    return {format, n, entries(), lines, indices, values};
  }
};

// The descriptor's part of A, once its fields are checked. Stype must be SLU_NR_loc or SLU_NC, as asked.
template <class T>
Block<T> block_of(const SuperMatrix* a, Stype_t storage) {
  require(a != nullptr && a->Store != nullptr, bad_matrix, "A is null");
  require(a->Stype == storage && a->Dtype == dtype_of<T> && a->Mtype == SLU_GE, bad_matrix,
          "A's Stype, Dtype or Mtype is not the one that this driver takes");
  require(a->nrow == a->ncol && a->nrow >= 0 && a->nrow < INT_MAX, bad_matrix,
          "A is not square, or its order is out of range");
  if (storage == SLU_NC) {
    const auto& s = *static_cast<const NCformat*>(a->Store);
    return {ARBORLU_CSC, a->ncol, 0, a->ncol, s.colptr, s.rowind, static_cast<const T*>(s.nzval)};
  }
  const auto& s = *static_cast<const NRformat_loc*>(a->Store);
  const int_t first = s.m_loc == 0 ? 0 : s.fst_row;
  require(s.m_loc >= 0 && first >= 0 && first <= a->nrow - s.m_loc, bad_matrix,
          "a rank's rows are not within A");
  return {ARBORLU_CSR, a->nrow, first, s.m_loc, s.rowptr, s.colind, static_cast<const T*>(s.nzval)};
}

template <class T>
void check_pattern(const Block<T>& a) {
  if (a.count == 0) return;
  require(a.starts != nullptr && a.starts[0] == 0 && std::is_sorted(a.starts, a.starts + a.count + 1),
          bad_matrix, "A's row or column starts do not ascend from 0");
  require(a.entries() == 0 || (a.indices != nullptr && a.values != nullptr), bad_matrix,
          "an array of A is null");
  for (int_t e = 0; e < a.entries(); ++e)
    if (a.indices[e] < 0 || a.indices[e] >= a.n)
      throw Failure{bad_matrix, "entry " + std::to_string(e) + " of a rank's part of A has the index " +
                                    std::to_string(a.indices[e])};
}

// A value that is not finite counts as a failed pivot, from which PETSc can recover.
template <class T>
void check_values(const Block<T>& a) {
  a.for_each([&](int_t line, int_t index, T value) {
    if (is_finite(value)) return;
    if (a.format == ARBORLU_CSC) std::swap(line, index);
    throw Failure{static_cast<int>(line) + 1,
                  "A(" + std::to_string(line) + ", " + std::to_string(index) + ") is not finite"};
  });
}

// Tells patterns apart, and orders of their entries, without keeping a copy.
template <class T>
std::vector<std::size_t> fingerprint(const Block<T>& a) {
  const auto hash = [](const int_t* array, std::size_t count) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(array), count * sizeof(int_t)});
  };
  const int_t shape[] = {a.n, a.first, a.count, a.format};
  return {hash(shape, std::size(shape)), hash(a.starts, a.count > 0 ? a.count + 1 : 0),
          hash(a.indices, a.entries())};
}

// Collective. Whether A equals A^H up to the rounding of its assembly, judged by (A - A^H) x for one x
// without structure, row by row.
template <class T>
bool is_hermitian(const Block<T>& a, MPI_Comm comm) {
  constexpr double tolerance = 2 * std::numeric_limits<Real<T>>::epsilon();  // Of (|A| + |A^H|) x.
  constexpr int parts = is_complex<T> ? 3 : 2;  // For each row: that bound, and the difference's parts.
  const auto x = [](std::uint64_t i) {          // In [1, 2), by two rounds of multiplicative hashing.
    i = (i + 1) * 0x9E3779B97F4A7C15U;
    return 1 + static_cast<double>(((i ^ i >> 32) * 0x9E3779B97F4A7C15U) >> 12) * 0x1p-52;
  };
  std::vector<double> totals;
  together(comm, [&] {
    std::vector<long double> sums(std::size_t{parts} * a.n);  // A long row must not add rounding of its own.
    const auto add = [&](std::size_t row, T value, long double factor) {
      sums[parts * row] += (std::abs(std::real(value)) + std::abs(std::imag(value))) * std::abs(factor);
      sums[parts * row + 1] += std::real(value) * factor;
      if constexpr (is_complex<T>) sums[parts * row + 2] += std::imag(value) * factor;
    };
    a.for_each([&](int_t i, int_t j, T value) {
      add(i, value, x(j));
      add(j, conjugate(value), -x(i));
    });
    totals.assign(sums.begin(), sums.end());
  });
  MPI_Allreduce(MPI_IN_PLACE, totals.data(), static_cast<int>(totals.size()), MPI_DOUBLE, MPI_SUM, comm);
  bool small = true;
  for (std::size_t k = 0; k < totals.size() && small; ++k) {
    const double bound = totals[k - k % parts];
    small = k % parts == 0 ? std::isfinite(bound) : std::abs(totals[k]) <= tolerance * bound;
  }
  return on_all_ranks(small, comm);
}

// One triangle of a block that is Hermitian up to rounding.
template <class T>
class Triangle {
 public:
  explicit Triangle(const Block<T>& a) : block_(a), starts_(a.count + 1) {
    a.for_each([&](int_t line, int_t index, T value) {
      if (index > line) return;
      ++starts_[line - a.first + 1];
      indices_.push_back(index);
      values_.push_back(index == line ? T(std::real(value)) : value);
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  Matrix<T> matrix() const {
    Matrix<T> result = Block<T>{block_.format,  block_.n,        block_.first,  block_.count,
                                starts_.data(), indices_.data(), values_.data()}
                           .matrix();
    result.symmetry = ARBORLU_HERMITIAN;
    return result;
  }

 private:
  Block<T> block_;
  std::vector<int_t> starts_, indices_;
  std::vector<T> values_;
};

}  // namespace arborlu::superlu
