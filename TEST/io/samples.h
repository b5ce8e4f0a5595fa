// One small matrix in each format, and readers that work from memory.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "io/file.h"
#include "io/io.h"

namespace arborlu::detail::io {

using Values = std::map<std::pair<Index, Index>, std::complex<double>>;

// The entries by place, with duplicates summed.
inline Values values_of(const Stored& a, int width = 2) {
  Values values;
  for (Index k = 0; k < length(a.row); ++k) {
    const double* value = &a.doubles[Count{k} * width];
    values[{a.row[k], a.column[k]}] += std::complex(value[0], width == 2 ? value[1] : 0);
  }
  return values;
}

// The message of the error that `work` throws, if it has this status.
template <class Work>
std::string refusal(Work work, arborlu_status status = ARBORLU_INVALID_INPUT) {
  try {
    work();
  } catch (const Error& error) {
    return error.status() == status ? error.what() : "another status";
  }
  return "accepted";
}

// The numbers of triplets or of dense columns, by their places, with duplicates summed and without zeros.
using Numbers = std::map<std::array<Count, 3>, double>;

inline void add_numbers(const Stored& stored, arborlu_scalar scalar, Numbers& numbers) {
  const int width = width_of(scalar);
  for (Count k = 0; k < std::ssize(stored.doubles) + std::ssize(stored.singles); ++k) {
    const Count e = k / width;
    const std::array<Count, 3> place{stored.row.empty() ? e % stored.rows : stored.row[e],
                                     stored.row.empty() ? e / stored.rows : stored.column[e], k % width};
    if ((numbers[place] += stored.singles.empty() ? stored.doubles[k] : stored.singles[k]) == 0)
      numbers.erase(place);
  }
}

// Returns or throws what read_whole() does, and expects read_pieces(portion, take) to find the same. The
// portion is so small that all but the tiniest files are mapped, and come in several pieces.
template <class Whole, class Pieces>
Stored read_both_ways(std::size_t bytes, arborlu_scalar scalar, Whole read_whole, Pieces read_pieces) {
  Stored last, whole;
  Numbers found, expected;
  const std::string cause = refusal([&] {
    read_pieces(Portion{static_cast<Count>(1 + bytes / 50), 8 + bytes / 3}, [&](Stored piece) {
      add_numbers(piece, scalar, found);
      last = std::move(piece);
    });
  });
  try {
    whole = read_whole();
  } catch (const Error& error) {
    EXPECT_EQ(cause, error.status() == ARBORLU_INVALID_INPUT ? error.what() : "another status");
    throw;
  }
  EXPECT_EQ(cause, "accepted");
  add_numbers(whole, scalar, expected);
  EXPECT_TRUE(found == expected);
  EXPECT_TRUE(last.rows == whole.rows && last.columns == whole.columns && last.symmetry == whole.symmetry);
  return whole;
}

inline File stream_of(std::string& bytes) { return File(fmemopen(bytes.data(), bytes.size(), "rb")); }

inline Stored read_text(const std::string& name, std::string bytes, bool general = true,
                        arborlu_scalar scalar = ARBORLU_COMPLEX_DOUBLE) {
  const arborlu_io_options options{ARBORLU_FILE_AUTO, 0, general ? 1 : 0, 0};
  return read_both_ways(
      bytes.size(), scalar, [&] { return read_matrix(stream_of(bytes).get(), name, scalar, options); },
      [&](Portion portion, const TakeStored& take) {
        read_matrix_in_pieces(stream_of(bytes).get(), name, scalar, options, portion, take);
      });
}

inline Stored read_columns(std::string bytes, Count rows, arborlu_scalar scalar = ARBORLU_DOUBLE) {
  return read_both_ways(
      bytes.size(), scalar, [&] { return read_dense(stream_of(bytes).get(), "b", scalar, rows); },
      [&](Portion portion, const TakeStored& take) {
        read_dense_in_pieces(stream_of(bytes).get(), "b", scalar, rows, portion, take);
      });
}

template <class T>
std::string raw(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

inline Values sample() { return {{{0, 0}, 1.5}, {{2, 0}, -2.0}, {{1, 1}, 30.0}, {{2, 2}, 0.25}}; }

inline const std::string sample_mtx =
    "%%MatrixMarket matrix coordinate real general\n% comment\n3 3 4\n1 1 1.5\n3 1 -2\n2 2 3e1\n3 3 .25\n";
inline const std::string sample_datnh = "0 0 1.5\n2 0 -2\n1 1 3e1\n2 2 .25\n";
inline const std::string sample_dat = "3 3 4\n1 1 1.5\n3 1 -2\n2 2 3e1\n3 3 .25\n";
inline const std::string sample_rua =
    "title\n 4 1 1 2\nRUA 3 3 4 0\n(4I2) (4I1) (2E10.3)\n 1 3 4 5\n1323\n 1.500E+00-2.000E+00\n 3.000E+01 "
    "2.500E-01\n";
inline const std::string sample_pattern_bin = raw<Index>({3, 4, 0, 2, 3, 4, 0, 2, 1, 2});
inline const std::string sample_bin = sample_pattern_bin + raw<double>({1.5, -2, 30, 0.25});

}  // namespace arborlu::detail::io
