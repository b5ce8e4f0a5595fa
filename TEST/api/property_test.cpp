// Random patterns, scalings, rank deficiencies and scalars, with each status and answer checked against
// LAPACK. Entries are small integers and scalings are powers of two, so a singular matrix is exactly so in
// every scalar.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "api/dense.h"
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Property);

Value small_integer(Random& random) {
  const Value value = 4.0 * random.value();
  return {std::round(value.real()), std::round(value.imag())};
}

System draw_pattern(Random& random) {
  const std::array symmetries{ARBORLU_GENERAL, ARBORLU_GENERAL, ARBORLU_SYMMETRIC, ARBORLU_HERMITIAN};
  System a{1 + random.below(60), {}, symmetries[random.below(4)]};
  const bool general = a.symmetry == ARBORLU_GENERAL, mirrored = general && random.below(2) == 0;
  const auto add = [&](int i, int j) {
    const Value value = small_integer(random);
    if (general || i == j)
      a.add(i, j, a.symmetry == ARBORLU_HERMITIAN ? value.real() : value);
    else
      a.add_pair(i, j, value);
    if (mirrored) a.add(j, i, small_integer(random));
  };
  const double diagonal = random.uniform(-0.5, 1.5), transversal = random.uniform(0.8, 2);
  const std::vector<int> partner = random.permutation(a.n);
  for (int i = 0; i < a.n; ++i) {
    if (random.uniform(0, 1) < diagonal) add(i, i);
    if (random.uniform(0, 1) < transversal) add(i, partner[i]);
  }
  for (int k = random.below(3 * a.n); k > 0; --k) {
    const int i = random.below(a.n);
    add(i, random.below(a.n));
  }
  return a;
}

// Row `target` becomes the sum of two others, and so does the column where the matrix is symmetric.
void make_dependent(System& a, int target, int first, int second) {
  for (int Entry::*line : {&Entry::row, &Entry::column}) {
    std::erase_if(a.entries, [&](const Entry& entry) { return entry.*line == target; });
    for (Entry entry : std::vector(a.entries)) {
      if (entry.*line != first && entry.*line != second) continue;
      entry.*line = target;
      a.entries.push_back(entry);
    }
    if (a.symmetry == ARBORLU_GENERAL) return;
  }
}

System summed(System a) {
  std::map<std::pair<int, int>, Value> sums;
  for (const auto& [i, j, value] : std::exchange(a.entries, {})) sums[{i, j}] += value;
  for (const auto& [place, value] : sums) a.add(place.first, place.second, value);
  return a;
}

System draw_matrix(Random& random, arborlu_scalar scalar) {
  System a = draw_pattern(random);
  for (int deficiency = random.below(6) - 3; deficiency > 0 && a.n > 2; --deficiency) {
    const std::vector<int> rows = random.permutation(a.n);
    make_dependent(a, rows[0], rows[1], rows[2]);
  }
  return rounded(summed(a), scalar);
}

bool is_singular(const SingularValues& sigma) { return sigma.smallest <= 1e-13 * sigma.largest; }

// Random values in place of the nonzero ones are singular only if all values would be.
bool is_structurally_singular(System a, Random& random) {
  for (Entry& entry : a.entries) entry.value = entry.value == 0.0 ? 0 : random.value();
  return is_singular(extreme_singular_values(a));
}

// op(M) y = c, given to the solver as op(A) x = b with A = diag(rows) M diag(columns).
class Trial {
 public:
  Trial(int seed, arborlu_device device)
      : random_(seed),
        scalar_(all_scalars[random_.below(4)]),
        operation_(all_operations[random_.below(3)]),
        m_(draw_matrix(random_, scalar_)),
        spread_(random_.below(2) == 0 ? 0 : random_.below(is_single_scalar(scalar_) ? 10 : 60)),
        solver_(scalar_, device) {
    const auto factor = [&] { return std::exp2(random_.below(2 * spread_ + 1) - spread_); };
    for (int i = 0; i < m_.n; ++i) {
      rows_.push_back(factor());
      columns_.push_back(m_.symmetry == ARBORLU_GENERAL ? factor() : rows_[i]);
    }
    solver_.set(ARBORLU_OPTION_TILE_SIZE, random_.below(3) == 0 ? 8 : 0);
  }

  // Returns the kind of matrix that it turned out to be.
  std::string check() {
    SCOPED_TRACE(testing::Message() << "order " << m_.n << ", symmetry " << m_.symmetry << ", spread "
                                    << spread_);
    System a = m_;
    for (Entry& entry : a.entries) entry.value *= rows_[entry.row] * columns_[entry.column];
    const arborlu_status status = solver_.load(a, all_layouts()[random_.below(12)]);
    if (operation_ != ARBORLU_NO_TRANSPOSE) std::swap(rows_, columns_);
    if (is_structurally_singular(m_, random_)) {
      EXPECT_TRUE(solver_.gave(status, ARBORLU_SINGULAR));
      return "structurally singular";
    }
    EXPECT_TRUE(solver_.gave(status));
    Values y(m_.n);
    std::generate(y.begin(), y.end(), [&] { return small_integer(random_); });
    const Values c = multiply(m_, rounded(y, scalar_), operation_);
    const SingularValues sigma = extreme_singular_values(m_);
    if (is_singular(sigma)) {
      check_singular(c, sigma);
      return "singular";
    }
    const double bound = sigma.largest / sigma.smallest * m_.n * tolerance_of(scalar_);
    check_regular(c, bound);
    return "regular";
  }

 private:
  Values b_of(Values c) const {
    for (int i = 0; i < m_.n; ++i) c[i] *= rows_[i];
    return c;
  }

  void check_regular(const Values& c, double bound) const {
    Solution solution = solver_.solve(b_of(c), operation_);
    ASSERT_TRUE(solver_.accepts(solution, b_of(c), operation_));
    for (int i = 0; i < m_.n; ++i) solution.x[i] *= columns_[i];
    EXPECT_LE(relative_difference(solution.x, solve_dense(m_, c, operation_)), bound);
  }

  void check_singular(const Values& c, const SingularValues& sigma) const {
    EXPECT_TRUE(solver_.solves(b_of(c), operation_));
    Values outside =
        operation_ == ARBORLU_NO_TRANSPOSE ? sigma.left : sigma.right;  // Orthogonal to the range.
    for (Value& value : outside) {
      if (std::abs(value) < 1e-12) value = 0;  // LAPACK's rounding of a zero.
      if (operation_ == ARBORLU_TRANSPOSE) value = std::conj(value);
    }
    const Solution solution = solver_.solve(b_of(outside), operation_);
    if (solution.status == ARBORLU_SUCCESS &&
        least_residual(outside) < (is_single_scalar(scalar_) ? 3e-5 : 1e-10))
      EXPECT_TRUE(solver_.accepts(solution, b_of(outside), operation_));
    else
      EXPECT_TRUE(solver_.gave(solution.status, ARBORLU_SINGULAR));
  }

  // Consistency is judged in the solver's scaling, which need not undo the trial's. There, no x has a smaller
  // residual than this share of b, for a unit vector c that is orthogonal to the range.
  double least_residual(const Values& c) const {
    std::vector<double> scale(m_.n);
    const bool plain = operation_ == ARBORLU_NO_TRANSPOSE;
    EXPECT_TRUE(
        solver_.gave(arborlu_get_pivots(solver_.handle(), nullptr, nullptr, plain ? scale.data() : nullptr,
                                        plain ? nullptr : scale.data(), nullptr)));
    double sum = 0, largest = 0;
    for (int i = 0; i < m_.n; ++i) {
      sum += std::abs(c[i]) / (scale[i] * rows_[i]);
      largest = std::max(largest, std::abs(c[i]) * scale[i] * rows_[i]);
    }
    return 1 / (sum * largest);
  }

  Random random_;
  arborlu_scalar scalar_;
  arborlu_operation operation_;
  System m_;
  int spread_;  // The largest exponent of the scaling.
  std::vector<double> rows_, columns_;
  CheckedSolver solver_;
};

TEST_P(Property, EachStatusAndAnswerAgreesWithLapack) {
  const char* asked = std::getenv("ARBORLU_TRIALS");
  const int usual = GetParam() == ARBORLU_DEVICE_GPU ? 150 : 1500;
  const int trials = asked == nullptr ? usual : std::stoi(asked);
  std::map<std::string, int> kinds;
  for (int seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    ++kinds[Trial(seed, GetParam()).check()];
  }
  for (const char* kind : {"regular", "singular", "structurally singular"})
    EXPECT_GT(kinds[kind], trials / 30) << kind;
}

}  // namespace
}  // namespace arborlu::test
