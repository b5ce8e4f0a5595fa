#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/matching.h"
#include "analysis/weighted.h"
#include "base/parallel.h"

namespace arborlu::detail {
namespace {

using namespace test;

constexpr double rounding = 1.4143;  // Entries count as their nearest powers of two.

struct Extremes {
  double largest = 0, least_line = 1,
         least_matched = 1;  // The second is the least of the rows' and columns' maxima.
};

// Also checks that the factors are powers of two, and that the transversal is one.
Extremes extremes_of(const Weighted& a, const Scaling& scaling) {
  const Array<double>&rows = scaling.rows, &columns = scaling.columns;
  const Index n = a.pattern.order();
  Extremes extremes;
  std::vector<double> maxima(2 * rows.size());
  std::vector<int> uses(n);
  for (Index i = 0; i < n; ++i) {
    EXPECT_TRUE(rows[i] == std::exp2(std::logb(rows[i])) && columns[i] == std::exp2(std::logb(columns[i])));
    for (Count e = a.pattern.start[i]; e < a.pattern.start[i + 1]; ++e) {
      const Index j = a.pattern.index[e];
      const double value = rows[i] * a.magnitudes[e] * columns[j];
      for (double* largest : {&extremes.largest, &maxima[i], &maxima[n + j]})
        *largest = std::max(*largest, value);
      if (e != scaling.transversal.at(i)) continue;
      ++uses[j];
      extremes.least_matched = std::min(extremes.least_matched, value);
    }
  }
  EXPECT_EQ(std::count(uses.begin(), uses.end(), 1), n);
  EXPECT_TRUE(!a.symmetric || rows == columns);
  extremes.least_line = *std::min_element(maxima.begin(), maxima.end());
  return extremes;
}

// The largest product over all permutations.
double best_product(const Weighted& a) {
  std::vector<Index> columns(a.pattern.order());
  std::iota(columns.begin(), columns.end(), 0);
  double best = 0;
  do {
    double product = 1;
    for (Index i = 0; i < length(columns) && product != 0; ++i) {
      const Count e = a.pattern.find(i, columns[i]);
      product *= e == none ? 0 : a.magnitudes[e];
    }
    best = std::max(best, product);
  } while (std::next_permutation(columns.begin(), columns.end()));
  return best;
}

TEST(Scaling, EquilibrationBringsEveryRowAndColumnNearOne) {
  for (const System& given :
       {scaled(random_dominant(300, 4, 1), 150, 0, 1), scaled(convection(20, 20), 140, 140, 2),
        scaled(saddle_point(200, 90, 3, ARBORLU_SYMMETRIC), 150, 150, 3)}) {
    const Weighted a(given);
    const Extremes extremes = extremes_of(a, a.scaled_by(ScalingMethod::equilibration));
    EXPECT_LE(extremes.largest, rounding);
    EXPECT_GE(extremes.least_line, 0.5 / rounding);
    EXPECT_GT(extremes.least_matched, 0);
  }
}

TEST(Scaling, ScaledRowsDoNotWeakenADiagonal) {
  const Scaling scaling = Weighted(scaled(convection(20, 20), 150, 0, 1)).scaled_by(ScalingMethod::automatic);
  EXPECT_FALSE(scaling.weak_diagonal);
  EXPECT_EQ(scaling.method, ScalingMethod::equilibration);
}

TEST(Scaling, MatchingFindsTheLargestProductOrThatThereIsNone) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    System given{1 + seed % 6};
    for (int k = 0; k < given.n * given.n; ++k)
      if (random.below(5) < 3)
        given.add(k / given.n, k % given.n, random.below(8) == 0 ? 0 : std::exp2(random.below(30)));
    const Weighted a(given);
    const Scaling scaling = a.scaled_by(ScalingMethod::matching);
    double product = scaling.transversal.empty() ? 0 : 1;
    for (const EntryIndex e : scaling.transversal) product *= a.magnitudes[e];
    EXPECT_EQ(product, best_product(a)) << "seed " << seed;
    EXPECT_EQ(scaling.unmatched_row != none, product == 0);
  }
}

TEST(Scaling, MatchedEntriesAreNearOneAndNoneIsLarger) {
  for (const System& given :
       {scaled(random_weak(500, 4, 0, 1), 100, 100, 1), random_weak(auction_order, 3, 1e-9, 2),
        scaled(random_weak(auction_order, 3, 0, 3), 20, 20, 3), network_kkt(2000, 0, 6, 4)}) {
    const Weighted a(given);
    const Scaling scaling = a.scaled_by(ScalingMethod::for_permuting);
    EXPECT_TRUE(scaling.weak_diagonal);
    const Extremes extremes = extremes_of(a, scaling);
    EXPECT_LE(extremes.largest, rounding);
    EXPECT_GE(extremes.least_matched, 0.5 / rounding);
  }
}

// A grid with random weights, of which the diagonal has none.
System hollow_grid(int side, int seed) {
  Random random(seed);
  System grid = convection(side, side);
  std::erase_if(grid.entries, [](const Entry& entry) { return entry.row == entry.column; });
  for (Entry& entry : grid.entries) entry.value = std::exp2(random.uniform(-6, 6));
  return grid;
}

// The largest share of the rows that scaled entries near 1 can match, by Kuhn's algorithm.
double share_matched_near_one(const Weighted& a, const Scaling& scaling) {
  const Index n = a.pattern.order();
  std::vector<Index> owner(n, none), reached_from(n), own(n, none), searched(n, none);
  for (Index root = 0; root < n; ++root) {
    std::vector<Index> rows{root};
    for (Index k = 0; k < length(rows) && own[root] == none; ++k)
      for (Count e = a.pattern.start[rows[k]]; e < a.pattern.start[rows[k] + 1] && own[root] == none; ++e) {
        Index j = a.pattern.index[e];
        const double value = scaling.rows[rows[k]] * a.magnitudes[e] * scaling.columns[j];
        if (value < 0.25 / rounding || std::exchange(searched[j], root) == root) continue;
        reached_from[j] = rows[k];
        if (owner[j] != none) {
          rows.push_back(owner[j]);
          continue;
        }
        while (j != none) {
          owner[j] = reached_from[j];
          j = std::exchange(own[owner[j]], j);
        }
      }
  }
  return 1 - static_cast<double>(std::ranges::count(own, none)) / n;
}

TEST(Scaling, NearMatchingBringsAlmostAllOfSomeMatchingNearOne) {
  for (const System& given :
       {hollow_grid(120, 1), scaled(random_weak(15000, 4, 0, 2), 20, 20, 2), network_kkt(15000, 0, 6, 3)}) {
    const Weighted a(given);
    const Scaling scaling = a.scaled_by(ScalingMethod::automatic);
    EXPECT_EQ(scaling.method, ScalingMethod::near_matching);
    EXPECT_LE(extremes_of(a, scaling).largest, rounding);
    EXPECT_GE(share_matched_near_one(a, scaling), 0.98);
  }
}

// Some mirror images are zero, so pairs of rows cannot always take each other's columns.
TEST(Scaling, ANearMatchingIsCompletedToATransversal) {
  for (const unsigned one_way_share : {1000000U, 7U}) {
    System given = declared(network_kkt(30000, 1, 6, 1), ARBORLU_GENERAL);
    const Weighted whole(given);
    const Scaling exact = whole.scaled_by(ScalingMethod::matching);
    for (auto& [i, j, value] : given.entries)
      if (whole.pattern.index[exact.transversal[i]] != j && (31U * i + j) % one_way_share == 0) value = 0;
    const Weighted a(given);
    const Scaling near = a.scaled_by(ScalingMethod::near_matching);
    ASSERT_EQ(length(near.transversal), given.n);
    std::vector<bool> taken(given.n);
    for (Index i = 0; i < given.n; ++i) {
      const EntryIndex e = near.transversal[i];
      ASSERT_TRUE(e >= a.pattern.start[i] && e < a.pattern.start[i + 1] && a.magnitudes[e] > 0);
      ASSERT_FALSE(taken[a.pattern.index[e]]);
      taken[a.pattern.index[e]] = true;
    }
  }
}

// The two colours of a chessboard of odd side differ in number, though no row or column is empty.
TEST(Scaling, FindsASingularStructureThatNoSmallPartShows) {
  for (const int side : {121, 151})
    for (const ScalingMethod method :
         {ScalingMethod::automatic, ScalingMethod::equilibration, ScalingMethod::matching}) {
      const Scaling scaling = Weighted(hollow_grid(side, 1)).scaled_by(method);
      EXPECT_TRUE(scaling.transversal.empty());
      EXPECT_EQ(scaling.unmatched_row % 2, 0);
      EXPECT_EQ(scaling.unmatched_column % 2, 0);
    }
}

// All rows prefer the same columns. The exponents -i j / 64 have their largest sum on the antidiagonal.
TEST(Scaling, MatchesAGradedDenseMatrix) {
  System graded{250};
  const auto exponent = [](int i, int j) { return -(i * j) / 64; };
  int antidiagonal = 0;
  for (int i = 0; i < graded.n; ++i) {
    antidiagonal += exponent(i, graded.n - 1 - i);
    for (int j = 0; j < graded.n; ++j) graded.add(i, j, std::exp2(exponent(i, j)));
  }
  const Weighted a(graded);
  const Scaling exact = a.scaled_by(ScalingMethod::matching);
  int sum = 0;
  for (const EntryIndex e : exact.transversal) sum += std::ilogb(a.magnitudes[e]);
  EXPECT_GE(sum, antidiagonal);
  EXPECT_GE(extremes_of(a, exact).least_matched, 1);
  const Scaling near = a.scaled_by(ScalingMethod::near_matching);
  EXPECT_LE(extremes_of(a, near).largest, 1);
  EXPECT_GE(share_matched_near_one(a, near), 0.98);
}

// A matching that is quadratic on these would run into the test's time limit.
TEST(Scaling, MatchesNearTreesWithEqualWeightsAndDenseRows) {
  for (const System& given :
       {network_kkt(100000, 0, 0, 1), network_kkt(100000, 3, 0, 2), network_kkt(50000, 3, 6, 3)}) {
    const Weighted a(given);
    const Extremes extremes = extremes_of(a, a.scaled_by(ScalingMethod::matching));
    EXPECT_LE(extremes.largest, rounding);
    EXPECT_GE(extremes.least_matched, 0.01);
  }
}

TEST(Scaling, ScalingStaysModestOnALongChain) {
  System chain = identity(30000);
  for (int i = 1; i < chain.n; ++i) chain.add(i - 1, i, 4);
  const Weighted a(chain);
  const Scaling scaling = a.scaled_by(ScalingMethod::matching);
  EXPECT_LE(extremes_of(a, scaling).largest, rounding);
  for (const Array<double>& factors : {scaling.rows, scaling.columns})
    EXPECT_TRUE(std::all_of(factors.begin(), factors.end(), [](double f) { return f > 1e-8 && f < 1e8; }));
}

TEST(Scaling, NamesAnEmptyRowAndAZeroColumn) {
  for (const int n : {10, auction_order}) {
    System a = convection(n);
    std::erase_if(a.entries, [](const Entry& entry) { return entry.row == 3; });
    for (Entry& entry : a.entries) entry.value *= entry.column == 7 ? 0 : 1;
    const Scaling scaling = Weighted(a).scaled_by(ScalingMethod::automatic);
    EXPECT_TRUE(scaling.transversal.empty());
    EXPECT_EQ(scaling.unmatched_row, 3);
    EXPECT_EQ(scaling.unmatched_column, 7);
  }
}

TEST(Scaling, ThreadsDoNotChangeTheResult) {
  const Weighted a(declared(network_kkt(30000, 1, 6, 1), ARBORLU_GENERAL));
  for (const ScalingMethod method : {ScalingMethod::automatic, ScalingMethod::matching}) {
    const auto on = [&](int threads) {
      const ThreadScope scope(threads);
      return a.scaled_by(method);
    };
    const Scaling one = on(1), three = on(3);
    EXPECT_TRUE(one.transversal == three.transversal);
    EXPECT_TRUE(one.rows == three.rows && one.columns == three.columns);
  }
}

}  // namespace
}  // namespace arborlu::detail
