#include "CplusplusFactor/grid/tiles.h"

#include <numeric>

#include "plan/front.h"

namespace arborlu::detail {
namespace {

// With fewer tiles along one side, ranks are idle near the end of a front. A GPU takes fewer all the same,
// because each step of its factorization and of its sweeps waits for a chain of small kernels and a message.
constexpr Index cpu_tiles_per_rank = 10, gpu_tiles_per_rank = 5;
constexpr Index tile_multiple = 32, vector_rows = 4;

}  // namespace

SharedFront::SharedFront(const TopFront& front, bool gpu, Index tile)
    : group(front.head.group), kinds(front.kinds.empty() ? nullptr : front.kinds.data()) {
  const Index pivots = front.head.pivots, size = front.size();
  const Range limits = gpu ? gpu_tiles : cpu_tiles;
  const Index tiles_per_rank = gpu ? gpu_tiles_per_rank : cpu_tiles_per_rank;
  const Index even = size / (tiles_per_rank * std::max(group.rows, group.columns));
  const Index width =
      tile > 0 ? 2 * tile : std::clamp(round_up(even, tile_multiple), limits.begin, limits.end);
  // If there are enough tiles, they are narrowed so that every rank gets the same number of rows and columns.
  const auto narrowed = [&](Index lines) {
    const Index cycle = std::lcm(group.rows, group.columns), count = divide_up(lines, width);
    if (2 * count < cycle || lines <= width) return width;
    return std::min(round_up(divide_up(lines, round_up(count, cycle)), vector_rows), width);
  };
  cuts = {0};
  for (Index t = 1, step = narrowed(pivots); cuts.back() < pivots; ++t)
    if (const Index cut = step_boundary(t, step, pivots, kinds); cut > cuts.back()) cuts.push_back(cut);
  pivot_tiles = tiles();
  for (const Index step = narrowed(size - pivots); cuts.back() < size;)
    cuts.push_back(std::min(cuts.back() + step, size));
}

Index SharedFront::tile_of(Index line) const {
  return static_cast<Index>(std::upper_bound(cuts.begin(), cuts.end(), line) - cuts.begin()) - 1;
}

TiledTree::TiledTree(std::shared_ptr<const Tree> own, bool gpu, Index tile) : tree(std::move(own)) {
  for (const TopFront& front : tree->share->top) top.emplace_back(front, gpu, tile);
}

int TiledTree::owner(Index front, Index row, Index column) const {
  const TopFront& own = tree->share->top[front];
  return top[front].owner(top[front].tile_of(own.line_of(own.rows(), row)),
                          top[front].tile_of(own.line_of(own.columns(), column)));
}

}  // namespace arborlu::detail
