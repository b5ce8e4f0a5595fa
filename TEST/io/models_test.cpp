#include <gtest/gtest.h>

#include "io/meshes.h"
#include "io/samples.h"
#include "io/scratch.h"

namespace arborlu::detail::io {
namespace {

Stored generate(const std::string& name, bool general = true) {
  return generate_matrix(name, ARBORLU_COMPLEX_DOUBLE, general);
}

// By dense elimination with partial pivoting.
double smallest_pivot(const Stored& a) {
  std::vector dense(a.rows, std::vector<std::complex<double>>(a.rows));
  for (const auto& [place, value] : values_of(a)) dense.at(place.first).at(place.second) = value;
  double smallest = 1;
  for (Index k = 0; k < a.rows; ++k) {
    for (Index i = k + 1; i < a.rows; ++i)
      if (std::abs(dense[i][k]) > std::abs(dense[k][k])) std::swap(dense[i], dense[k]);
    smallest = std::min(smallest, std::abs(dense[k][k]));
    for (Index i = k + 1; i < a.rows; ++i)
      for (Index j = a.rows - 1; j >= k; --j) dense[i][j] -= dense[i][k] / dense[k][k] * dense[k][j];
  }
  return smallest;
}

TEST(Models, AreRegularRepeatableAndOfTheStatedOrder) {
  const std::map<std::string, Index> orders{{"cd2d-5", 25},       {"cd3d-4", 64},     {"spd3d-3", 27},
                                            {"helm3d-3", 27},     {"stokes3d-3", 80}, {"tet-30", 90},
                                            {"circuit-200", 202}, {"kkt-16", 49},     {"stokes3d-2", 19},
                                            {"kkt-4", 9},         {"circuit-1", 1},   {"tet-1", 3}};
  for (const auto& [name, order] : orders) {
    const Stored a = generate(name);
    EXPECT_EQ(a.rows, order) << name;
    EXPECT_GT(smallest_pivot(a), 1e-10) << name;
    EXPECT_EQ(values_of(a), values_of(generate(name))) << name;
  }
}

TEST(Models, ABlockOfRowsHasTheWholeMatrixsEntriesInTheirOrder) {
  using Triplet = std::tuple<Index, Index, double, double>;
  const auto triplets_in = [](const Stored& a, Range rows) {
    std::vector<Triplet> triplets;
    for (Count k = 0; k < std::ssize(a.row); ++k)
      if (a.row[k] >= rows.begin && a.row[k] < rows.end)
        triplets.emplace_back(a.row[k], a.column[k], a.doubles[2 * k], a.doubles[2 * k + 1]);
    return triplets;
  };
  for (const char* name :
       {"cd2d-7", "cd3d-5", "spd3d-4", "helm3d-4", "stokes3d-3", "tet-40", "circuit-300", "kkt-30", "cd2d-1"})
    for (const bool general : {false, true}) {
      const Stored whole = generate(name, general);
      for (const int count : {2, 7, 100})
        for (int index = 0; index < count; ++index) {
          const Stored block = generate_matrix(name, ARBORLU_COMPLEX_DOUBLE, general, {index, count, 1});
          const Index n = whole.rows;
          ASSERT_TRUE(block.rows == n && block.symmetry == whole.symmetry);
          ASSERT_EQ(triplets_in(block, {0, n}),
                    triplets_in(whole, {n * index / count, n * (index + 1) / count}))
              << name << ", block " << index << " of " << count;
        }
    }
}

TEST(Models, OnlySymmetricFamiliesSaySo) {
  EXPECT_EQ(generate("spd3d-3", false).symmetry, ARBORLU_SYMMETRIC);
  EXPECT_EQ(generate("kkt-9", false).symmetry, ARBORLU_SYMMETRIC);
  EXPECT_EQ(generate("cd3d-3", false).symmetry, ARBORLU_GENERAL);
}

TEST(Models, MeshesHaveAnEdgeForEachEdgeFaceAndCubeOfTheLattice) {
  Random random;
  EXPECT_EQ(simplex_mesh(27, 3, random).edges(), 54 + 36 + 8);
  EXPECT_EQ(simplex_mesh(16, 2, random).edges(), 24 + 9);
}

TEST(Models, BadNamesAndHugeSizesAreRefused) {
  const std::map<std::string, std::string> causes{
      {"cube-3", "the families are cd2d"}, {"cd3d", "FAMILY-SIZE"}, {"cd3d-x", "not a number"},
      {"kkt-1", "smallest size is 4"},     {"cd3d--1", "negative"}, {"cd3d-2000000", "above the limit"}};
  for (const auto& c : causes) EXPECT_PRED2(test::contains, refusal([&] { generate(c.first); }), c.second);
}

}  // namespace
}  // namespace arborlu::detail::io
