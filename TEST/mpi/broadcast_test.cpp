// Broadcasts along trees of ranks.
#include <numeric>

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/grid/channel.h"
#include "mpi/grid_solver.h"
#include "mpi/hooks.h"
#include "support/mock_gpu.h"

namespace arborlu::detail {
namespace {

TEST(RankTree, ReachesEachRankOnceInFewHops) {
  for (int count = 1; count <= 33; ++count) {
    const Ranks ranks{5, count, 3};
    for (int root = 0; root < ranks.first + ranks.step * (count + 1); ++root) {
      std::map<int, int> hops{{root, 0}};
      for (std::vector<int> open{root}; !open.empty();) {
        const int rank = open.back();
        open.pop_back();
        const RankTree tree(root, ranks, rank);
        for (int k = 0; k < tree.child_count(); ++k) {
          const int child = tree.child(k);
          ASSERT_NE(index_in(ranks, child), none);
          ASSERT_TRUE(hops.emplace(child, hops[rank] + 1).second);
          EXPECT_EQ(RankTree(root, ranks, child).parent(), rank);
          EXPECT_LE(1 << hops[child], 2 * count);
          open.push_back(child);
        }
      }
      EXPECT_EQ(length(hops), count + (index_in(ranks, root) == none ? 1 : 0));
    }
  }
}

// Every rank is the root of a message of several pieces, and all of those are under way together.
void expect_broadcasts(Device& device) {
  constexpr Count count = 3 * Requests::host_piece / sizeof(Count) + 5;
  const Communicator ranks(MPI_COMM_WORLD);
  Array<Count> expected(count * ranks.size()), values(expected.size(), none);
  std::iota(expected.begin(), expected.end(), 0);
  std::copy_n(expected.begin() + count * ranks.rank(), count, values.begin() + count * ranks.rank());
  Channel channel(device, ranks.rank(), sizeof(Count));
  const auto exchange = [&] {
    for (int root = 0; root < ranks.size(); ++root)
      channel.broadcast(Queue::receives, Tag::solution, {values.data(), count * root}, count, root,
                        {0, ranks.size()});
    channel.wait(Queue::receives);
  };
  exchange();
  const Count predicted = channel.sent_bytes();
  FirstException failure;
  channel.begin(ranks, Collective::solve, failure);
  test::sent_bytes = 0;
  exchange();
  EXPECT_TRUE(values == expected);
  EXPECT_EQ(test::sent_bytes, predicted);
}

TEST(Broadcasts, OfAllRootsAtOnceArriveAsTheDryRunSays) {
  expect_broadcasts(*cpu::make_device());
  test::MockGpu gpu;
  expect_broadcasts(gpu);
}

}  // namespace
}  // namespace arborlu::detail
