// Reads every file of the corpus that ARBORLU_CORPUS names, and compares it with the figures in its index.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "io/samples.h"

namespace arborlu::detail::io {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> read_index(const std::string& path) {
  std::ifstream index(path);
  std::string header;
  std::getline(index, header);
  std::vector<Row> rows;
  for (std::string line; std::getline(index, line);) {
    std::istringstream names(header), cells(line);
    Row& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
  }
  return rows;
}

void expect_figures(const Stored& a, const Row& row) {
  std::complex<double> sum = 0;
  double squares = 0;
  for (const auto& [place, value] : values_of(a)) {
    sum += value;
    squares += std::norm(value);
  }
  const auto figure = [&](const char* name) { return std::stod(row.at(name)); };
  constexpr double tolerance = 1e-11;
  EXPECT_EQ(a.rows, figure("n"));
  EXPECT_NEAR(std::sqrt(squares), figure("frobenius_norm"), tolerance * figure("frobenius_norm"));
  EXPECT_NEAR(sum.real(), figure("sum_real"), tolerance * figure("sum_abs"));
  EXPECT_NEAR(sum.imag(), figure("sum_imag"), tolerance * figure("sum_abs"));
}

TEST(ReadCorpus, NormsAndSumsMatchTheIndex) {
  const char* corpus = std::getenv("ARBORLU_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "ARBORLU_CORPUS is not set";
  for (const std::string& folder : {corpus + std::string("/formats/"), corpus + std::string("/matrices/")}) {
    const std::vector<Row> rows = read_index(folder + "index.tsv");
    ASSERT_FALSE(rows.empty()) << folder;
    for (const Row& row : rows) {
      SCOPED_TRACE(row.at("file"));
      try {
        const std::string path = folder + row.at("file");
        constexpr arborlu_scalar scalar = ARBORLU_COMPLEX_DOUBLE;
        constexpr arborlu_io_options general{{}, 0, 1, 0};
        const Stored a = read_both_ways(
            std::filesystem::file_size(path), scalar,
            [&] { return read_matrix(nullptr, path, scalar, general); },
            [&](Portion portion, const TakeStored& take) {
              read_matrix_in_pieces(nullptr, path, scalar, general, portion, take);
            });
        EXPECT_NE(row.at("exits"), "2");
        expect_figures(a, row);
      } catch (const Error& error) {
        EXPECT_NE(row.at("exits").find('2'), std::string::npos) << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace arborlu::detail::io
