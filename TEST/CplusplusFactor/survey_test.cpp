// A GPU's passes over a matrix in its memory find what the host's do.
#include "CplusplusFactor/cuda/survey.h"

#include <gtest/gtest.h>

#include <cstring>

#include "analysis/auction.h"
#include "analysis/weighted.h"
#include "base/error.h"
#include "base/scalar.h"
#include "device/device_scope.h"
#include "device/gpu.h"
#include "ordering/twins.h"
#include "sparse/grouping.h"
#include "sparse/symmetrise.h"
#include "support/gpu_presence.h"

namespace arborlu::detail {
namespace {

using namespace test;

// In canonical order, with duplicates left out.
System sorted(System a) {
  const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  std::ranges::stable_sort(a.entries, {}, place);
  a.entries.erase(std::unique(a.entries.begin(), a.entries.end(),
                              [&](const Entry& x, const Entry& y) { return place(x) == place(y); }),
                  a.entries.end());
  return a;
}

// Two unknowns for each of a's, of which the second has no diagonal entry in every third node.
System with_twins(const System& a) {
  System twins{2 * a.n};
  for (const auto& [i, j, value] : a.entries)
    for (int k = 0; k < (i == j && i % 3 == 0 ? 3 : 4); ++k)
      twins.add(2 * i + k / 2, 2 * j + k % 2, value * (1.0 + k));
  return twins;
}

class GpuSurvey : public testing::Test {
 protected:
  void SetUp() override {
    try {
      gpu_ = cuda::make_device();
    } catch (const Error& error) {
      fail_if_gpu_present(error.what());
      GTEST_SKIP() << error.what();
    }
  }

  std::optional<SurveyedMatrix> survey(const Input& input) {
    const DeviceScope scope(*gpu_, nullptr);
    Mirrors copy(*gpu_);
    arborlu_matrix a = input.fields;
    a.rows = copy(input.rows);
    a.columns = copy(input.columns);
    a.values = copy(input.values);
    return cuda::survey_matrix<Complex<double>>(*gpu_, a, true);
  }

  static Input input_of(const System& a, arborlu_index_type type = ARBORLU_INT32, int base = 0) {
    return {sorted(a), ARBORLU_COMPLEX_DOUBLE, {ARBORLU_CSR, type, base}};
  }

 private:
  std::unique_ptr<Device> gpu_;
};

TEST_F(GpuSurvey, FindsThePatternTheTwinsAndTheEquilibrationOfTheHost) {
  System with_gaps = scaled(convection(30, 20), 8, 8, 1);
  std::erase_if(with_gaps.entries, [](const Entry& entry) { return entry.row % 7 == 0; });
  with_gaps.entries[5].value = 0;
  int number = 0;
  for (const System& given :
       {identity(1), with_gaps, with_twins(convection(40, 30)), arrow(3000, 2), random_weak(900, 4, 1e-4, 1),
        positive_definite(9, 8, 7, 1), network_kkt(2000, 2, 6, 1)}) {
    SCOPED_TRACE(++number);
    const Weighted a(sorted(given));
    const SurveyedMatrix found =
        survey(input_of(given, number % 2 == 0 ? ARBORLU_INT64 : ARBORLU_INT32, number / 2 % 2))
            .value_or(SurveyedMatrix{});
    ASSERT_TRUE(found.matrix.pattern.start == a.pattern.start &&
                found.matrix.pattern.index == a.pattern.index);
    ASSERT_EQ(found.exponents, exponents_of(a.magnitudes));
    EXPECT_EQ(found.survey.symmetric_pattern, has_symmetric_pattern(a.pattern));
    EXPECT_EQ(found.survey.leaders,
              found.survey.symmetric_pattern ? find_leaders(a.pattern) : Array<Index>());
    EXPECT_EQ(found.positive_diagonal,
              given.n == std::ranges::count_if(sorted(given).entries, [](const Entry& entry) {
                return entry.row == entry.column && entry.value.real() > 0;
              }));
    const Scaling host = a.scaled_by(ScalingMethod::equilibration),
                  gpu = find_scaling(a.pattern, found.exponents, a.symmetric, ScalingMethod::equilibration,
                                     &found.survey.scaling);
    EXPECT_TRUE(gpu.rows == host.rows && gpu.columns == host.columns && gpu.transversal == host.transversal);
    EXPECT_EQ(gpu.weak_diagonal, host.weak_diagonal);
  }
}

TEST_F(GpuSurvey, ItsAuctionRepeatsAndGivesMostRowsANearlyBestColumn) {
  for (const System& given : {network_kkt(20000, 2, 6, 1), scaled(random_weak(30000, 4, 1e-6, 2), 3, 3, 1)}) {
    const SurveyedMatrix found = survey(input_of(given)).value_or(SurveyedMatrix{}),
                         again = survey(input_of(given)).value_or(SurveyedMatrix{});
    const Pattern& a = found.matrix.pattern;
    const Shifts& shifts = found.survey.scaling.shifts;
    const Array<Lot>& lots = found.survey.scaling.auction.lots;
    ASSERT_EQ(length(lots), given.n);
    EXPECT_EQ(std::memcmp(lots.data(), again.survey.scaling.auction.lots.data(), bytes_of(lots)), 0);
    std::vector<bool> owns(given.n);
    for (Index j = 0; j < given.n; ++j) {
      const Index i = lots[j].owner;
      if (i == none) continue;
      ASSERT_FALSE(owns[i]);
      owns[i] = true;
      const auto expense = [&](Index k) {
        return lots[k].price - shifts.columns[k] - found.exponents[a.find(i, k)];
      };
      for (const Index k : a.row(i)) ASSERT_LE(expense(j), expense(k) + 1);
    }
    EXPECT_GT(std::ranges::count(owns, true), 0.95 * given.n);
  }
}

TEST_F(GpuSurvey, LeavesAFaultyOrUnsortedMatrixToTheHost) {
  const System a = convection(30, 20);
  const auto with = [&]<class Item>(test::Bytes Input::*array, int place, Item item) {
    Input input = input_of(a);
    std::memcpy(&(input.*array)[place * sizeof item], &item, sizeof item);
    return survey(input).has_value();
  };
  EXPECT_TRUE(with(&Input::values, 900, 3.0));
  EXPECT_FALSE(with(&Input::values, 901, std::nan("")));
  for (const int column : {-1, 0, a.n, INT32_MAX, INT32_MIN})
    EXPECT_FALSE(with(&Input::columns, 2000, column));
  for (const int row : {0, 300, a.n})
    for (const int start : {-1, 1, INT32_MAX}) EXPECT_FALSE(with(&Input::rows, row, start));
  EXPECT_FALSE(survey({sorted(positive_definite(5, 5, 5, 1)),
                       ARBORLU_COMPLEX_DOUBLE,
                       {.format = ARBORLU_CSR, .part = Part::lower}}));
}

}  // namespace
}  // namespace arborlu::detail
