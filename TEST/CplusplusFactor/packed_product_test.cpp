#include "CplusplusFactor/cpu/packed_product.h"

#include <gtest/gtest.h>

#include <random>

namespace arborlu::detail {
namespace {

template <class T>
class PackedProduct : public testing::Test {};
using Scalars = testing::Types<float, double, Complex<float>, Complex<double>>;
TYPED_TEST_SUITE(PackedProduct, Scalars);

// Small integers make every sum exact.
TYPED_TEST(PackedProduct, EqualsPlainLoopsAcrossEachBlockBoundary) {
  using T = TypeParam;
  if (!cpu::has_wide_vectors()) GTEST_SKIP() << "this processor has no AVX2";
  std::minstd_rand engine;
  const auto random = [&](Index count) {
    std::vector<T> values(count);
    const auto part = [&] { return static_cast<Real<T>>(engine() % 7) - 3; };
    for (T& value : values) {
      value = part();
      if constexpr (is_complex<T>) value.im = part();
    }
    return values;
  };
  for (const auto& [m, n, k] : {std::array{1, 1, 1}, {48, 24, 5}, {203, 7, 3}, {9, 775, 2}, {13, 11, 261}})
    for (int layout = 0; layout < 4; ++layout) {
      const std::vector<T> left = random(m * k), right = random(k * n);
      const Strided<T> a = layout % 2 == 0 ? Strided<T>{left.data(), 1, m} : Strided<T>{left.data(), k, 1};
      const Strided<T> b = layout / 2 == 0 ? Strided<T>{right.data(), 1, k} : Strided<T>{right.data(), n, 1};
      std::vector<T> c = random((m + 1) * n), expected = c;
      for (Index j = 0; j < n; ++j)
        for (Index i = 0; i < m; ++i)
          for (Index p = 0; p < k; ++p) expected[i + j * (m + 1)] -= a(i, p) * b(p, j);
      cpu::packed_product(m, n, k, a, b, c.data(), m + 1);
      EXPECT_TRUE(c == expected) << m << " x " << n << " x " << k << " in layout " << layout;
    }
}

}  // namespace
}  // namespace arborlu::detail
