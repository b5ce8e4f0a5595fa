// Random matrices, scalings, penalties, loads and scalars, with each status, answer, nullity and inertia
// checked against LAPACK.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <numbers>
#include <numeric>
#include <optional>

#include "api/dense.h"
#include "api/random_matrices.h"
#include "support/checked_solver.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(Property);

int count_below(const SingularValues& sigma, double share) {
  return static_cast<int>(std::count_if(sigma.values.begin(), sigma.values.end(),
                                        [&](double s) { return s <= share * sigma.values.front(); }));
}

// Random values in place of the nonzero ones are singular only if all values would be.
bool is_structurally_singular(System a, Random& random) {
  for (Entry& entry : a.entries) entry.value = entry.value == 0.0 ? 0 : random.value();
  return count_below(singular_values(a), 1e-13) > 0;
}

double norm(const Values& x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, Value entry) { return std::hypot(sum, std::abs(entry)); });
}

// op(M) y = c, given to the solver as op(A) x = b with A = diag(rows) M diag(columns). The factors are powers
// of two.
class Trial {
 public:
  Trial(int seed, arborlu_device device)
      : random_(seed),
        scalar_(all_scalars[random_.below(4)]),
        operation_(all_operations[random_.below(3)]),
        solver_(scalar_, device) {
    const int kind = random_.below(10);
    exact_ = kind < 4   ? rounded(draw_integer_matrix(random_), scalar_)
             : kind < 7 ? draw_assembled_matrix(random_, is_complex_scalar(scalar_))
             : kind < 8 ? rounded(draw_chain(random_), scalar_)
                        : draw_block_triangular(random_, is_complex_scalar(scalar_));
    spread_ = random_.below(2) == 0 ? 0 : random_.below(is_single() ? 10 : 60);
    const auto factor = [&] { return std::exp2(random_.below(2 * spread_ + 1) - spread_); };
    for (int i = 0; i < exact_.n; ++i) {
      rows_.push_back(factor());
      columns_.push_back(exact_.symmetry == ARBORLU_GENERAL ? factor() : rows_[i]);
    }
    if (random_.below(4) == 0)
      add_penalty(random_.below(exact_.n),
                  std::exp2(is_single() ? 15 + random_.below(10) : 30 + random_.below(70)));
    m_ = rounded(exact_, scalar_);
    solver_.set(ARBORLU_OPTION_TILE_SIZE, random_.below(3) == 0 || kind == 9 ? 8 : 0);
    solver_.set(ARBORLU_OPTION_MIXED, random_.below(6) == 0 ? 1 : 0);
  }

  // Returns the kind of matrix that it turned out to be.
  std::string check() {
    SCOPED_TRACE(testing::Message() << "order " << m_.n << ", symmetry " << m_.symmetry << ", spread "
                                    << spread_ << ", penalty " << nullity_with_mild_penalty_.has_value());
    // Where the spectrum has no gap at the scalar's precision, either verdict is right.
    sigma_ = singular_values(exact_);
    nullity_ = count_below(sigma_, 1e-14);
    if (nullity_ != count_below(sigma_, is_single() ? 1e-4 : 1e-9) ||
        (nullity_with_mild_penalty_ && nullity_with_mild_penalty_ != nullity_))
      return "no gap";

    System a = m_;
    for (Entry& entry : a.entries) entry.value *= rows_[entry.row] * columns_[entry.column];
    const arborlu_status status = solver_.load(a, all_layouts()[random_.below(12)]);
    if (operation_ != ARBORLU_NO_TRANSPOSE) std::swap(rows_, columns_);
    const bool has_no_factors = status == ARBORLU_SINGULAR && nullity_ > 0,
               asks_first = random_.below(2) == 0;
    EXPECT_TRUE(solver_.gave(
        status, nullity_ > 0 && is_structurally_singular(m_, random_) ? ARBORLU_SINGULAR : ARBORLU_SUCCESS));
    if (asks_first) check_spectrum();
    if (!has_no_factors) nullity_ == 0 ? check_regular() : check_singular();
    if (!asks_first) check_spectrum();
    return has_no_factors ? "structurally singular" : nullity_ > 0 ? "singular" : "regular";
  }

 private:
  bool is_single() const { return is_single_scalar(scalar_); }

  // A gets about the square of `root` on its diagonal there, and keeps the rest of that row and column.
  void add_penalty(int place, double root) {
    std::erase_if(exact_.entries,
                  [&](const Entry& entry) { return entry.row == place && entry.column == place; });
    exact_.add(place, place, std::numbers::pi);
    nullity_with_mild_penalty_ = count_below(singular_values(exact_), 1e-14);
    for (Entry& entry : exact_.entries)
      entry.value /= (entry.row == place) != (entry.column == place) ? root : 1;
    rows_[place] *= root;
    columns_[place] *= root;
  }

  Values b_of(Values c) const {
    for (int i = 0; i < m_.n; ++i) c[i] *= rows_[i];
    return rounded(c, scalar_);
  }

  // A dense load, a point load, and one whose tail runs down through the subnormal numbers.
  std::vector<Values> draw_loads() {
    std::vector<Values> loads(3, Values(m_.n));
    const int centre = random_.below(m_.n);
    const double decay = random_.decades(is_single() ? -3 : -20, 0);
    for (int i = 0; i < m_.n; ++i) {
      loads[0][i] = small_integer(random_);
      loads[2][i] = std::pow(decay, std::abs(i - centre));
    }
    loads[1][centre] = 1;
    for (Values& load : loads) load = rounded(load, scalar_);
    return loads;
  }

  void check_regular() {
    const double bound = sigma_.values.front() / sigma_.values.back() * m_.n * tolerance_of(scalar_);
    for (const Values& c : draw_loads()) {
      Solution solution = solver_.solve(b_of(c), operation_);
      ASSERT_TRUE(solver_.accepts(solution, b_of(c), operation_));
      for (int i = 0; i < m_.n; ++i) solution.x[i] *= columns_[i];
      EXPECT_LE(relative_difference(solution.x, solve_dense(m_, c, operation_)), bound);
    }
  }

  // The part of c that is orthogonal to the range.
  Values outside_range(const Values& c) const {
    Values part(m_.n);
    for (int k = m_.n - nullity_; k < m_.n; ++k) {
      Values u = (operation_ == ARBORLU_NO_TRANSPOSE ? sigma_.left : sigma_.right)[k];
      Value share = 0;
      for (int i = 0; i < m_.n; ++i) {
        if (operation_ == ARBORLU_TRANSPOSE) u[i] = std::conj(u[i]);
        share += std::conj(u[i]) * c[i];
      }
      for (int i = 0; i < m_.n; ++i) part[i] += share * u[i];
    }
    return part;
  }

  void check_singular() {
    const std::vector<Values> loads = draw_loads();
    // The image of a null vector is only rounding errors, which need not lie in the range. That of the point
    // load serves then.
    const Values image = multiply(m_, loads[0], operation_);
    const bool is_noise = norm(image) > 0 && norm(multiply(exact_, loads[0], operation_)) <=
                                                 1e-14 * sigma_.values.front() * norm(loads[0]);
    EXPECT_TRUE(solver_.solves(b_of(is_noise ? multiply(m_, loads[1], operation_) : image), operation_));
    for (const Values& y : loads) {
      const Values part = outside_range(y);
      if (norm(part) <= 0.01 * norm(y)) continue;
      const arborlu_status status = solver_.solve(b_of(y), operation_).status;
      const bool is_rounding =
          status == ARBORLU_SUCCESS && least_residual(y, part) <= (is_single() ? 3e-5 : 1e-10);
      EXPECT_TRUE(solver_.gave(status, is_rounding ? ARBORLU_SUCCESS : ARBORLU_SINGULAR));
    }
  }

  // Consistency is judged with each row divided by its largest entry, which need not undo the trial's
  // scaling. There, no x has a smaller residual than this share of b.
  double least_residual(const Values& c, const Values& outside) const {
    std::vector<double> largest(m_.n);
    for (const auto& [i, j, value] : m_.entries) {
      const bool plain = operation_ == ARBORLU_NO_TRANSPOSE;
      largest[plain ? i : j] = std::max(largest[plain ? i : j], std::abs(value) * columns_[plain ? j : i]);
    }
    double sum = 0, most = 0;
    for (int i = 0; i < m_.n; ++i) {
      sum += std::abs(outside[i]) * largest[i];
      most = std::max(most, std::abs(c[i]) / largest[i]);
    }
    return norm(outside) * norm(outside) / (sum * most);
  }

  void check_spectrum() {
    const auto check_nullity = [&] {
      std::int64_t nullity = -1;
      EXPECT_TRUE(solver_.gave(arborlu_get_null_space(solver_.handle(), operation_, &nullity, nullptr)));
      EXPECT_EQ(nullity, nullity_);
    };
    if (m_.symmetry == ARBORLU_GENERAL || (m_.symmetry == ARBORLU_SYMMETRIC && is_complex_scalar(scalar_)))
      return check_nullity();
    std::array<std::int64_t, 3> expected{}, found{};
    for (const double value : eigenvalues(exact_))
      ++expected[std::abs(value) <= 1e-12 * sigma_.values.front() ? 2 : value < 0 ? 1 : 0];
    EXPECT_TRUE(solver_.gave(arborlu_get_inertia(solver_.handle(), found.data())));
    EXPECT_EQ(found, expected);
    check_nullity();
  }

  Random random_;
  arborlu_scalar scalar_;
  arborlu_operation operation_;
  CheckedSolver solver_;
  System exact_, m_;  // The second is rounded to the scalar.
  SingularValues sigma_;
  int nullity_ = 0;
  int spread_ = 0;  // The largest exponent of the scaling.
  std::optional<int>
      nullity_with_mild_penalty_;  // If the nullity depends on the size of the penalty, it is not clear.
  std::vector<double> rows_, columns_;
};

TEST_P(Property, EachVerdictAgreesWithLapack) {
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
  EXPECT_LT(kinds["no gap"], trials / 10);
}

// These seeds draw kinds that are too rare for the usual number of trials.
TEST_P(Property, RoundingErrorsThatPassForPivotsChangeNoVerdict) {
  if (GetParam() == ARBORLU_DEVICE_GPU) GTEST_SKIP() << "the seeds were chosen for a CPU's rounding";
  constexpr int symmetric_with_growth = 43804, cancelled_in_the_replay = 45898, two_in_series = 446096;
  for (const int seed : {5092, 16214, 41952, 52838, 70087, 74386, 83130, symmetric_with_growth,
                         cancelled_in_the_replay, two_in_series}) {
    SCOPED_TRACE(seed);
    EXPECT_NE(Trial(seed, GetParam()).check(), "no gap");
  }
}

TEST_P(Property, AScalingThatHidesACouplingChangesNoVerdict) {
  if (GetParam() == ARBORLU_DEVICE_GPU) GTEST_SKIP() << "the seeds were chosen for a CPU's rounding";
  for (const int seed : {12078, 59876, 67374, 67658, 83763, 98525}) {
    SCOPED_TRACE(seed);
    EXPECT_EQ(Trial(seed, GetParam()).check(), "singular");
  }
}

}  // namespace
}  // namespace arborlu::test
