// The host's search by subtrees against the search by levels, which a mock GPU takes, and the fronts that
// both skip.
#include <gtest/gtest.h>

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "support/engine_input.h"
#include "support/generators.h"
#include "support/mock_gpu.h"

namespace arborlu::detail {
namespace {

std::optional<SearchResult> search(Device& device, const test::EngineInput& input,
                                   const SearchRequest& request) {
  const auto backend = cpu::make_backend<double>(device, 0);
  auto found = make_local_engine(*backend)->search(input.tree(), input.pattern, input.matrix(), request);
  EXPECT_EQ(device.held(), 0);
  return found;
}

TEST(Search, FindsTheSameOrderBySubtreesAsByLevels) {
  const std::vector<std::pair<test::System, Symmetry>> cases{
      {test::saddle_point(900, 700, 1), Symmetry::general},
      {test::saddle_point(900, 700, 2, ARBORLU_SYMMETRIC), Symmetry::hermitian},
      {test::network_kkt(3000, 1, 2, 3), Symmetry::hermitian},
      {test::block_diagonal(test::network_kkt(40, 0, 2, 4), 50), Symmetry::general}};
  for (const auto& [system, symmetry] : cases) {
    const test::EngineInput input(system);
    const SearchRequest request{symmetry, {0.0123, 0}, INFINITY};
    test::MockGpu by_levels;
    const SearchResult expected = search(by_levels, input, request).value_or(SearchResult{});
    EXPECT_GT(expected.delayed, 0);
    for (const int threads : {1, 3}) {
      const ThreadScope team(threads);
      const SearchResult found = search(*cpu::make_device(), input, request).value_or(SearchResult{});
      EXPECT_EQ(found.delayed, expected.delayed);
      EXPECT_TRUE(
          found.tree.row_order == expected.tree.row_order && found.tree.first == expected.tree.first &&
          found.tree.column_order == expected.tree.column_order && found.tree.kinds == expected.tree.kinds)
          << "order " << system.n << ", " << threads << " threads";
    }
  }
}

// No column of this path passes so high a threshold, so all are delayed to the root.
TEST(Search, IsAbandonedWithinASubtreeThatGrowsTooMuch) {
  const test::EngineInput input(test::laplacian(3000, 1, 1, 0.5));
  EXPECT_FALSE(search(*cpu::make_device(), input, {Symmetry::general, {1e9, 0}, 2}));
}

TEST(Search, SkipsTheUpperFrontsOnlyIfAllowedAndThoseBelowKeptTheirOrder) {
  const test::EngineInput dominant(test::convection(19, 19, 19)),
      indefinite(test::laplacian(19, 19, 19, -5.5));
  const auto is_complete = [](Device& device, const test::EngineInput& input, bool may_skip) {
    const SearchResult found =
        search(device, input, {Symmetry::general, {1e-4, 0}, INFINITY, may_skip}).value_or(SearchResult{});
    EXPECT_EQ(found.tree.eliminated(), input.pattern.order());
    return found.is_complete;
  };
  test::MockGpu by_levels;
  const auto host = cpu::make_device();
  for (Device* device : {host.get(), static_cast<Device*>(&by_levels)}) {
    EXPECT_FALSE(is_complete(*device, dominant, true));
    EXPECT_TRUE(is_complete(*device, dominant, false));
    EXPECT_TRUE(is_complete(*device, indefinite, true));
  }
}

}  // namespace
}  // namespace arborlu::detail
