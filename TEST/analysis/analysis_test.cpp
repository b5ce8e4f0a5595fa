#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/front_rows.h"
#include "analysis/weighted.h"

namespace arborlu::detail {
namespace {

using namespace test;

// The stage of each row and column: the leading waves, the whole tree, and then the trailing waves.
struct Stages {
  Stages(const Pattern& a, const Analysis& analysis) : rows(a.order(), none), columns(a.order(), none) {
    add(a, analysis.singletons.leading);
    for (const Index i : analysis.tree.row_order) rows[i] = count;
    for (const Index j : analysis.tree.column_order) columns[j] = count;
    tree = count++;
    add(a, analysis.singletons.trailing);
  }

  void add(const Pattern& a, const Singletons::List& list) {
    for (Index wave = 0; wave + 1 < length(list.wave_start); ++wave, ++count)
      for (Index k = list.wave_start[wave]; k < list.wave_start[wave + 1]; ++k) {
        EXPECT_EQ(a.find(list.rows[k], list.columns[k]), list.entries[k]);
        rows[list.rows[k]] = columns[list.columns[k]] = count;
      }
  }

  std::vector<Index> rows, columns;
  Index count = 0, tree = 0;
};

Index front_of(const Tree& tree, Index position) {
  return static_cast<Index>(std::upper_bound(tree.first.begin(), tree.first.end(), position) -
                            tree.first.begin()) -
         1;
}

bool has_place(const Tree& tree, Index p, Index q) {
  const Index f = front_of(tree, std::min(p, q)), later = std::max(p, q);
  return f == tree.fronts() || later < tree.first[f + 1] ||
         std::binary_search(tree.rows(f).begin(), tree.rows(f).end(), later);
}

// A is block lower triangular by stages, waves are diagonal, and every other entry has a place in a front.
void expect_covers(const Pattern& a, const Analysis& analysis) {
  const Stages stages(a, analysis);
  ASSERT_EQ(std::count(stages.rows.begin(), stages.rows.end(), none), 0);
  ASSERT_EQ(std::count(stages.columns.begin(), stages.columns.end(), none), 0);
  const Array<Index> p = invert(analysis.tree.row_order, a.order()),
                     q = invert(analysis.tree.column_order, a.order());
  Count pivots = 0;
  for (Index i = 0; i < a.order(); ++i)
    for (const Index j : a.row(i)) {
      ASSERT_GE(stages.rows[i], stages.columns[j]);
      if (stages.rows[i] != stages.columns[j]) continue;
      if (stages.rows[i] == stages.tree)
        ASSERT_TRUE(has_place(analysis.tree, p[i], q[j]));
      else
        ++pivots;
    }
  EXPECT_EQ(pivots + analysis.tree.positions(), a.order());
}

Analysis checked(const System& given, arborlu_choice matching = ARBORLU_AUTO, OrderingRequest ordering = {}) {
  const Weighted a(given);
  Analysis analysis = a.analysed(matching, ordering);
  expect_covers(a.pattern, analysis);
  EXPECT_TRUE(analysis.matched || analysis.tree.row_order == analysis.tree.column_order);
  return analysis;
}

TEST(Analysis, TakesAnEmptyMatrix) {
  for (const arborlu_choice matching : {ARBORLU_AUTO, ARBORLU_ALWAYS})
    for (const arborlu_symmetry symmetry : {ARBORLU_GENERAL, ARBORLU_SYMMETRIC})
      EXPECT_EQ(checked({0, {}, symmetry}, matching).tree.fronts(), 0);
}

TEST(Analysis, LeavesAStrongDiagonal) {
  for (const System& a : {convection(160, 160), random_dominant(300, 3, 1)}) {
    const Analysis analysis = checked(a);
    EXPECT_FALSE(analysis.matched);
    EXPECT_EQ(analysis.scaling.method, ScalingMethod::equilibration);
  }
}

TEST(Analysis, TakesOnlyTheScalingOnASymmetricPattern) {
  const Analysis analysis = checked(saddle_point(200, 80, 1));
  EXPECT_FALSE(analysis.matched);
  EXPECT_EQ(analysis.scaling.method, ScalingMethod::matching);
  EXPECT_TRUE(checked(saddle_point(200, 80, 1), ARBORLU_ALWAYS).matched);
}

TEST(Analysis, MatchesOtherPatternsAndPeelsBothEnds) {
  System a = random_weak(300, 2, 0, 1);
  std::erase_if(a.entries,
                [](const Entry& entry) { return entry.row % 10 == 0 && std::abs(entry.value.imag()) > 0; });
  const Analysis analysis = checked(a);
  EXPECT_TRUE(analysis.matched);
  EXPECT_GT(analysis.singletons.leading.wave_start.size(), 2);
  EXPECT_GT(analysis.singletons.trailing.wave_start.size(), 2);
  EXPECT_GT(analysis.tree.positions(), 0);
  EXPECT_FALSE(checked(a, ARBORLU_NEVER).matched);
}

TEST(Analysis, PeelsConstraintsThatFixOneUnknown) {
  System a = convection(10, 10);
  for (const int fixed : {3, 4, 50}) a.add_pair(a.n++, fixed, 1);
  a.add_pair(a.n, a.n + 1, 1);  // A component of two, either of which fixes the other.
  a.n += 2;
  const Analysis analysis = checked(a);
  EXPECT_EQ(analysis.singletons.leading.columns, (Array<Index>{3, 4, 50, 104}));
  EXPECT_EQ(analysis.tree.positions(), 97);
  EXPECT_EQ(checked(declared(a, ARBORLU_SYMMETRIC)).tree.positions(), a.n);
}

TEST(Analysis, APermutedTriangularMatrixHasNoTree) {
  const Weighted a(permuted_triangular(30000, 3, 1));
  for (const Exponents& exponents : {exponents_of(a.magnitudes), Exponents()}) {
    const Analysis analysis = analyse(a.pattern, exponents, {});
    expect_covers(a.pattern, analysis);
    EXPECT_EQ(analysis.tree.positions(), 0);
  }
}

TEST(Analysis, ZerosThatMakeItSingularStayInThePattern) {
  System a = permuted_triangular(100, 3, 1);
  a.entries.back().value = 0;
  const Analysis analysis = checked(a);
  EXPECT_NE(analysis.scaling.unmatched_row, none);
  EXPECT_EQ(analysis.tree.positions(), 0);
  a.entries.pop_back();
  EXPECT_NE(checked(a).scaling.unmatched_row, none);
}

TEST(Analysis, AGivenOrderIsNotPeeled) {
  const System a = permuted_triangular(100, 3, 1);
  const std::vector<int> order = Random(1).permutation(a.n);
  EXPECT_EQ(checked(a, ARBORLU_AUTO, {ARBORLU_ORDERING_USER, order, {}}).tree.eliminated(), a.n);
}

TEST(Analysis, EachZeroPivotOfASymmetricMatrixSharesAFrontWithItsPartner) {
  constexpr int n = 300, m = 120;
  const Weighted a(saddle_point(n, m, 1, ARBORLU_SYMMETRIC));
  const Analysis analysis = a.analysed(ARBORLU_ALWAYS);
  expect_covers(a.pattern, analysis);
  const Tree& tree = analysis.tree;
  EXPECT_TRUE(analysis.matched && tree.row_order == tree.column_order);
  for (Index p = 0; p < n + m; ++p) {
    if (tree.row_order[p] < n) continue;
    ASSERT_EQ(front_of(tree, p - 1), front_of(tree, p));
    EXPECT_NE(a.pattern.find(tree.row_order[p - 1], tree.row_order[p]), none);
  }
}

// The lists of the fronts from `from` on, as a rank would make them that has the earlier ones from others.
Array<Index> rows_from_entries(const Pattern& a, const Tree& tree, Index from,
                               std::span<const Index> earlier) {
  const Array<Index> p = invert(tree.row_order, a.order()), q = invert(tree.column_order, a.order());
  const auto reached = group_keys<Index>(tree.fronts() - from, a.order() + from, [&](Index i, auto emit) {
    if (const Index child = i - a.order(); child >= 0) {
      for (Count k = tree.start[child]; tree.parent[child] >= from && k < tree.start[child + 1]; ++k)
        emit(tree.parent[child] - from, earlier[k]);
      return;
    }
    for (const Index j : a.row(i))
      if (const Index f = front_of(tree, std::min(p[i], q[j])); f >= from)
        emit(f - from, std::max(p[i], q[j]));
  });
  Array<Index> parent(tree.parent.begin() + from, tree.parent.end());
  Array<Count> start(tree.start.begin() + from, tree.start.end());
  for (Index& f : parent) f = f == none ? none : f - from;
  for (Count& offset : start) offset -= tree.start[from];
  return list_rows({parent, std::span(tree.first).subspan(from + 1), start, tree.positions()}, reached);
}

TEST(Analysis, CanLeaveTheRowListsToBeMadeFromTheEntries) {
  const std::pair<System, arborlu_choice> cases[] = {
      {convection(40, 40), ARBORLU_AUTO},
      {arrow(3000, 3), ARBORLU_AUTO},
      {network_kkt(600, 4, 2, 1), ARBORLU_NEVER},
      {random_weak(300, 2, 0, 1), ARBORLU_AUTO},
      {saddle_point(300, 120, 1, ARBORLU_SYMMETRIC), ARBORLU_ALWAYS}};
  for (const auto& [system, matching] : cases) {
    const Weighted a(system);
    AnalysisRequest request{a.symmetric, matching, {.user_order = {}, .costs = gpu_costs()}};
    request.blocks = false;
    const Tree whole = analyse(a.pattern, exponents_of(a.magnitudes), request).tree;
    request.ordering.row_lists = false;
    Analysis later = analyse(a.pattern, exponents_of(a.magnitudes), request);
    Tree& tree = later.tree;
    EXPECT_TRUE(tree.row_list.empty());
    ASSERT_TRUE(tree.row_order == whole.row_order && tree.parent == whole.parent &&
                tree.first == whole.first);
    tree.row_list = rows_from_entries(a.pattern, tree, 0, {});
    expect_covers(a.pattern, later);
    EXPECT_TRUE(matching == ARBORLU_ALWAYS || tree.row_list == whole.row_list);
    for (Index f = 0; f < tree.fronts(); ++f) ASSERT_TRUE(std::ranges::includes(whole.rows(f), tree.rows(f)));
    const Index half = tree.fronts() / 2;
    EXPECT_TRUE(std::ranges::equal(rows_from_entries(a.pattern, tree, half, tree.row_list),
                                   std::span(tree.row_list).subspan(tree.start[half])));
  }
}

TEST(Analysis, TheFirstHalfOfARootListsAllOfTheSecond) {
  const Weighted a(laplacian(4000, 1, 1, 0, ARBORLU_SYMMETRIC));
  const CostModel one_front{
      .flop = 0, .factor_entry = 0, .update_entry = 1, .front = 0, .level = 0, .stage = 0};
  const OrderingRequest ordering{ARBORLU_ORDERING_NATURAL, {}, one_front, 1, nullptr, false};
  const Tree tree = analyse(a.pattern, {}, {true, ARBORLU_AUTO, ordering}).tree;
  ASSERT_EQ(tree.start, (Array<Count>{0, 2000, 2000}));
  EXPECT_TRUE(tree.row_list.empty());
  EXPECT_TRUE(
      std::ranges::equal(rows_from_entries(a.pattern, tree, 0, {}), std::span(tree.row_order).last(2000)));
}

}  // namespace
}  // namespace arborlu::detail
