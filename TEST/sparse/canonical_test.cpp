#include "sparse/canonical.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>

#include "base/error.h"
#include "base/parallel.h"
#include "sparse/symmetrise.h"
#include "support/generators.h"

namespace arborlu::detail {
namespace {

using namespace test;
using Sums = std::map<std::pair<int, int>, Value>;
constexpr arborlu_scalar scalar = ARBORLU_COMPLEX_DOUBLE;

Sums sums_of(const System& a) {
  Sums sums;
  for (const auto& [i, j, value] : a.entries) sums[{i, j}] += value;
  return sums;
}

// The matrix that the canonical form describes, whose rows must ascend.
Sums rebuilt(const Input& input) {
  const auto [pattern, map] = canonicalise(input.view());
  const Values given = unpack(input.values, scalar);
  EXPECT_EQ(map.given, entry_count(given));
  Sums sums;
  for (Index i = 0; i < pattern.order(); ++i)
    for (Count e = pattern.start[i]; e < pattern.start[i + 1]; ++e) {
      EXPECT_TRUE(e == pattern.start[i] || pattern.index[e - 1] < pattern.index[e]);
      const Count begin = map.start.empty() ? e : map.start[e],
                  end = map.start.empty() ? e + 1 : map.start[e + 1];
      for (Count p = begin; p < end; ++p) {
        const auto k = static_cast<EntryIndex>(map.source.empty() ? p : map.source[p]);
        sums[{i, pattern.index[e]}] += k >= map.given ? std::conj(given[~k]) : given[k];
      }
    }
  return sums;
}

System with_duplicates(System a) {
  const std::vector<Entry> entries = a.entries;
  for (const auto& [i, j, value] : entries)
    if ((i + j) % 3 == 0) a.add(i, j, value);
  return shuffled(a, 1);
}

std::string refusal(const arborlu_matrix& a) {
  try {
    canonicalise(a);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ARBORLU_INVALID_INPUT);
    return error.what();
  }
  return "accepted";
}

TEST(Canonical, EveryLayoutGivesTheSameMatrix) {
  const System a = with_duplicates(random_weak(60, 4, 0, 1));
  for (const Layout layout : all_layouts()) EXPECT_EQ(rebuilt({a, scalar, layout}), sums_of(a));
}

TEST(Canonical, EitherTriangleGivesBoth) {
  const System a = with_duplicates(saddle_point(30, 10, 1, ARBORLU_HERMITIAN));
  for (const Part part : {Part::lower, Part::upper, Part::both})
    for (const Layout layout : all_layouts(part)) EXPECT_EQ(rebuilt({a, scalar, layout}), sums_of(a));
}

TEST(Canonical, SortedInputNeedsNoMap) {
  for (const arborlu_format format : {ARBORLU_CSR, ARBORLU_TRIPLETS}) {
    const EntryMap map = canonicalise(Input(random_dense(5, 1), scalar, {format}).view()).map;
    EXPECT_TRUE(map.source.empty() && map.start.empty());
  }
}

TEST(Canonical, ThreadsDoNotChangeTheResult) {
  const Input input(with_duplicates(arrow(20000, 2)), scalar);
  const auto on = [&](int threads) {
    const ThreadScope scope(threads);
    return canonicalise(input.view());
  };
  const Canonical one = on(1), three = on(3);
  EXPECT_TRUE(one.pattern.start == three.pattern.start && one.pattern.index == three.pattern.index);
  EXPECT_TRUE(one.map.start == three.map.start && one.map.source == three.map.source);
}

TEST(Canonical, EmptyMatricesNeedNoArrays) {
  arborlu_matrix a{};
  EXPECT_EQ(canonicalise(a).pattern.order(), 0);
  a.n = 3;
  a.format = ARBORLU_TRIPLETS;
  EXPECT_EQ(canonicalise(a).pattern.start, Array<Count>(4, 0));
}

TEST(Canonical, NamesTheFirstBadIndexInTheCallersBase) {
  System a = identity(50000);
  a.entries[40000].column = -1;
  a.entries[20000].column = 50000;
  EXPECT_EQ(refusal(Input(a, scalar, {ARBORLU_CSR, ARBORLU_INT64, 1}).view()),
            "entry 20001 has the column index 50001, outside 1 to 50000");
}

TEST(Canonical, NamesAnUnpairedEntry) {
  const System a{3, {{0, 1, 1}, {1, 0, 1}, {2, 1, 1}}, ARBORLU_SYMMETRIC};
  const System b{3, {{0, 1, 1}, {1, 0, 1}, {1, 1, 1}, {1, 2, 1}}, ARBORLU_SYMMETRIC};
  for (const arborlu_format format : {ARBORLU_CSC, ARBORLU_CSR}) {
    EXPECT_EQ(refusal(Input(a, scalar, {format, ARBORLU_INT32, 1}).view()),
              "the symmetric matrix has entries in both triangles, but entry (3, 2) has no partner (2, 3)");
    EXPECT_EQ(refusal(Input(b, scalar, {format, ARBORLU_INT32, 1}).view()),
              "the symmetric matrix has entries in both triangles, but entry (2, 3) has no partner (3, 2)");
  }
}

TEST(Canonical, RefusesBadStarts) {
  const std::int32_t columns[] = {0, 1};
  const auto with_starts = [&](const std::vector<std::int32_t>& starts) {
    arborlu_matrix a{};
    a.n = a.entries = 2;
    a.rows = starts.data();
    a.columns = columns;
    return refusal(a);
  };
  EXPECT_EQ(with_starts({1, 2, 3}), "the first row starts at 1, not at the base 0");
  EXPECT_EQ(with_starts({0, 3, 2}), "row 1 starts at 3, but the next start is 2");
  EXPECT_EQ(with_starts({0, 1, 3}), "the row starts hold 3 entries, but the number of entries is 2");
}

TEST(Canonical, RefusesBadFieldsBeforeReadingTheArrays) {
  const Input input(identity(2), scalar);
  const auto changed = [&](auto arborlu_matrix::*field, auto value) {
    arborlu_matrix a = input.view();
    static_assert(sizeof value == sizeof(a.*field));
    std::memcpy(&(a.*field), &value, sizeof value);
    return refusal(a);
  };
  EXPECT_EQ(changed(&arborlu_matrix::n, std::int64_t{-1}), "the order n is -1, which is negative");
  EXPECT_EQ(changed(&arborlu_matrix::n, std::int64_t{2147483647}),
            "the order n is 2147483647, above the limit of 2147483646");
  EXPECT_EQ(changed(&arborlu_matrix::entries, std::int64_t{1} << 32),
            "the number of entries is 4294967296, above the limit of 4294901760");
  EXPECT_EQ(changed(&arborlu_matrix::base, 2), "the matrix's base is 2, not one of 0 to 1");
  EXPECT_EQ(changed(&arborlu_matrix::format, 7), "the matrix's format is 7, not one of 0 to 2");
  EXPECT_EQ(changed(&arborlu_matrix::columns, nullptr), "the matrix's columns array is null");
}

TEST(Symmetrise, IsTheUnionWithTheTransposeLessTheDiagonal) {
  const System a = random_weak(20000, 3, 1, 2);
  System both{a.n};
  for (const auto& [i, j, value] : a.entries)
    if (i != j) both.add_pair(i, j, value);
  const Pattern expected = canonicalise(Input(both, scalar).view()).pattern;
  const Pattern graph = symmetrise(canonicalise(Input(a, scalar).view()).pattern);
  EXPECT_TRUE(graph.start == expected.start && graph.index == expected.index);
}

TEST(Symmetrise, NoticesAnyOneEntryWithoutAMirrorImage) {
  System both{30};
  for (const auto& [i, j, value] : random_weak(both.n, 3, 1, 2).entries) both.add_pair(i, j, value);
  const Pattern whole = canonicalise(Input(both, scalar).view()).pattern;
  EXPECT_TRUE(has_symmetric_pattern(whole));
  for (Index i = 0; i < whole.order(); ++i)
    for (Count e = whole.start[i]; e < whole.start[i + 1]; ++e) {
      Pattern lacking = whole;
      lacking.index.erase(lacking.index.begin() + e);
      for (Index later = i + 1; later <= whole.order(); ++later) --lacking.start[later];
      EXPECT_EQ(has_symmetric_pattern(lacking), whole.index[e] == i);
    }
}

TEST(Symmetrise, MeasuresTheShareOfMirroredEntries) {
  const System a{3, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {2, 1, 1}, {0, 2, 1}}};
  const Pattern pattern = canonicalise(Input(a, scalar).view()).pattern;
  EXPECT_EQ(pattern_symmetry(pattern, symmetrise(pattern)), 0.5);
}

}  // namespace
}  // namespace arborlu::detail
