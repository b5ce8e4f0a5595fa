// Only a factorization flushes subnormal results.
#include <gtest/gtest.h>

#include <cmath>

#include "CplusplusFactor/cpu/dense.h"

namespace arborlu::detail {
namespace {

#ifdef __x86_64__
TEST(Underflow, IsFlushedInAFactorizationAndNowhereElse) {
  const auto multiplier = [](bool factors) {
    int flags = 0;
    Pivoting<double> pivoting{};
    pivoting.growth = 1;
    pivoting.flags = factors ? &flags : nullptr;
    double x = 1e-300;
    const double pivot = 1e20;
    cpu::solve_rows<double>(pivoting, {&x, &pivot, nullptr, 1, 1, 1, 1, 0, Triangle::upper, false}, {0, 1});
    return x;
  };
  EXPECT_EQ(multiplier(true), 0);
  EXPECT_EQ(std::fpclassify(multiplier(false)), FP_SUBNORMAL);
}
#endif

}  // namespace
}  // namespace arborlu::detail
