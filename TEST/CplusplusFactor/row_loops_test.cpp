// The CPU's vector loops against the functors that they stand for.
#include <gtest/gtest.h>

#include "CplusplusFactor/cpu/residual.h"
#include "support/engine_input.h"
#include "support/generators.h"

namespace arborlu::detail {
namespace {

// Column c of x is spoilt in its own way: not at all, in one row or in all, or by zeros, NaN or infinity.
void spoil(double* x, Index n, Index c) {
  const std::array one_row{1.0, 1 + 1e-9, 0.0, double{NAN}, double{INFINITY}, 1e-300};
  if (c < length(one_row)) x[n / 3] *= one_row[c];
  for (Index i = 0; i < n && c >= length(one_row); ++i) x[i] *= c % 2 == 0 ? 0 : 1 + 1e-7 * (i % 5);
}

TEST(RowLoops, MeasureAResidualAsItsFunctorDoes) {
  constexpr Index n = 301, columns = 15;
  const test::System system = test::rounded(test::random_dominant(n, 5, 2), ARBORLU_DOUBLE);
  const test::EngineInput input(system);
  std::vector<double> scales(n), x, b;
  for (Index i = 0; i < n; ++i) scales[i] = std::ldexp(1.0, i % 7 - 3);
  const test::Values exact = test::rounded(test::random_values(n * columns, 1), ARBORLU_DOUBLE);
  for (const test::Value value : exact) x.push_back(value.real());
  for (const test::Value value : test::multiply(system, exact)) b.push_back(value.real());
  std::vector<Maxima> norms(columns);
  for (Index c = 0; c < columns; ++c) {
    spoil(&x[c * n], n, c % column_group);
    cpu::call_for_rows(Norms<double>{{x.data(), n}, scales.data()}, {0, n}, c, norms[c]);
  }
  MatrixRows<double> a{};
  a.start = input.pattern.start.data();
  a.index = input.pattern.index.data();
  a.values = input.values.data();
  a.row_scale = a.column_scale = scales.data();
  std::vector<double> r(x.size());
  const Residual<double> functor{{a, {b.data(), n}, {x.data(), n}, {}, {r.data(), n}},
                                 {.target = 64 * epsilon<double>, .normwise = 1e-2, .negligible = 1e-8},
                                 norms.data(),
                                 {nullptr, columns},
                                 {}};
  std::vector<Maxima> found(columns);
  cpu::run_functor(n, columns, functor, found.data());
  const std::vector<double> found_r = r;
  // The two may fuse different multiplications and additions.
  const auto agree = [](double p, double q) {
    return std::isfinite(p) ? std::abs(p - q) <= 1e-14 + 1e-6 * std::abs(p) : !std::isfinite(q);
  };
  for (Index c = 0; c < columns; ++c) {
    Maxima expected{};
    cpu::call_for_rows(functor, {0, n}, c, expected);
    for (int k = 0; k < Residual<double>::maxima; ++k)
      EXPECT_PRED2(agree, expected.value[k], found[c].value[k]) << "column " << c << ", measure " << k;
  }
  EXPECT_TRUE(std::ranges::equal(r, found_r, agree));
  EXPECT_EQ(found[0].value[Residual<double>::rows_off_target], 0);
  EXPECT_GT(found[1].value[Residual<double>::rows_off_target], 0);
}

}  // namespace
}  // namespace arborlu::detail
