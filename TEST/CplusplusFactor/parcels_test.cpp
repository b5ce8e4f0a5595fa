// The CPU's lists for tiny fronts against its dense kernels, which a mock GPU uses for every front.
#include "CplusplusFactor/cpu/parcels.h"

#include <gtest/gtest.h>

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "plan/planner.h"
#include "support/engine_input.h"
#include "support/generators.h"
#include "support/mock_gpu.h"

namespace arborlu::detail {
namespace {

std::shared_ptr<const Tree> tree_of(const test::EngineInput& input, Symmetry symmetry,
                                    arborlu_ordering ordering) {
  return std::make_shared<Tree>(
      analyse(input.pattern, {}, {is_symmetric(symmetry), ARBORLU_NEVER, {ordering, {}, cpu_costs(1)}}).tree);
}

// The pivots, and then the solutions of plain and transposed systems with one column and with several.
std::vector<double> results(Device& device, const test::EngineInput& input, Symmetry symmetry) {
  const auto backend = cpu::make_backend<double>(device, 0);
  const auto factors = make_local_engine(*backend)->plan(tree_of(input, symmetry, ARBORLU_ORDERING_AMD),
                                                         input.pattern, {}, symmetry);
  EXPECT_EQ(factors->factor(input.matrix()), 0);
  const Array<double> pivots = factors->pivots().diagonal;
  std::vector<double> all(pivots.begin(), pivots.end());
  const Index n = input.pattern.order();
  for (const arborlu_operation operation : {ARBORLU_NO_TRANSPOSE, ARBORLU_TRANSPOSE})
    for (const Index columns : {1, 11}) {
      std::vector<double> x;
      for (const test::Value value : test::random_values(n * columns, columns)) x.push_back(value.real());
      factors->apply(input.matrix(), operation, {x.data(), n}, {x.data(), n}, columns);
      all.insert(all.end(), x.begin(), x.end());
    }
  return all;
}

TEST(Parcels, GiveTheFactorsAndSolutionsOfDenseFronts) {
  const std::vector<std::pair<test::System, Symmetry>> cases{
      {test::convection(3000), Symmetry::general},
      {test::convection(60, 50), Symmetry::general},
      {test::random_dominant(2500, 2, 1), Symmetry::general},
      {test::arrow(1500, 3), Symmetry::general},
      {test::block_diagonal(test::convection(3, 2), 400), Symmetry::general},
      {test::laplacian(70, 40, 1, 0.5), Symmetry::definite},
      {test::laplacian(4, 700, 1, 0.5), Symmetry::symmetric}};
  for (const int threads : {1, 3})
    for (const auto& [system, symmetry] : cases) {
      const ThreadScope team(threads);
      const test::EngineInput input(system);
      test::MockGpu dense;
      const auto host = cpu::make_device();
      const std::vector<double> expected = results(dense, input, symmetry),
                                found = results(*host, input, symmetry);
      EXPECT_LE(test::relative_difference({found.begin(), found.end()}, {expected.begin(), expected.end()}),
                1e-11);
      EXPECT_EQ(host->held(), 0);
    }
}

// A tridiagonal matrix has one product for each pivot but the last, however its fronts were merged.
TEST(Parcels, ListOnlyWhatCanBeNonzero) {
  constexpr Index n = 2000;
  const ThreadScope team(1);
  const test::EngineInput input(test::convection(n));
  const auto host = cpu::make_device();
  const auto tree = tree_of(input, Symmetry::general, ARBORLU_ORDERING_NATURAL);
  ASSERT_LT(tree->fronts(), n);
  const Plan plan =
      make_plan(tree, input.pattern, Symmetry::general, cpu::make_backend<double>(*host, 0)->tuning());
  Count pivots = 0, products = 0;
  for (const std::vector<cpu::Parcel>& run : cpu::make_parcels(plan, cpu::parcel_places<double>))
    for (const cpu::Parcel& parcel : run) {
      pivots += parcel.pivots;
      products += length(parcel.products) + 2 * length(parcel.twins);
    }
  EXPECT_EQ(pivots, n);
  EXPECT_EQ(products, n - 1);
}

}  // namespace
}  // namespace arborlu::detail
