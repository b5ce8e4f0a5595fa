#include "plan/tiling.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

// A wide front's steps do not use the strips, so any cut of its pivots will do.
std::vector<Tiling> cut_strips(const Plan& plan, const Batch& batch) {
  std::vector<Tiling> tilings(batch.fronts.size());
  for (Index step = batch.steps.begin; step < batch.steps.end && !batch.wide; ++step)
    for (Index b = plan.steps[step].begin; b < plan.steps[step].end; ++b) {
      const Block& block = plan.blocks[b];
      Tiling& tiling = tilings[block.front - batch.fronts.begin];
      if (block.begin < block.end || batch.kind == BatchKind::batched) tiling.blocks.push_back(b);
      if (block.begin < block.end) tiling.starts.push_back(block.begin);
    }
  for (Index k = batch.fronts.begin; k < batch.fronts.end; ++k) {
    const Front& front = plan.fronts[k];
    Tiling& tiling = tilings[k - batch.fronts.begin];
    const auto cut = [&](Index begin, Index end) {
      for (Index line = begin; line < end; line += plan.tuning.block) tiling.starts.push_back(line);
    };
    if (batch.wide) cut(0, front.pivots);
    tiling.steps = length(tiling.starts);
    cut(front.pivots, front.size);
    tiling.strips = length(tiling.starts);
    tiling.starts.push_back(front.size);
    tiling.slots = front.slots;
  }
  return tilings;
}

void cut_children(const Plan& plan, const Front& front, const Tiling& tiling, const Array<Index>& map,
                  Array<Index>& cuts) {
  for (Index c = front.children.begin; c < front.children.end; ++c) {
    const Child& child = plan.children[c];
    const Index *const begin = map.data() + child.list, *next = begin;
    for (Index t = 0; t <= tiling.strips; ++t) {
      next = std::lower_bound(next, begin + child.size, tiling.starts[t]);
      cuts[child.cuts + t] = static_cast<Index>(next - begin);
    }
  }
}

}  // namespace

Tilings::Tilings(const Plan& plan, TaskLists& lists) : plan_(plan), tilings_(plan.schedule.batches.size()) {
  const Assembly& assembly = *plan.assembly;
  const auto& batches = plan.schedule.batches;
  parallel_for(length(batches), 4, [&](Index b) {
    if (batches[b].kind != BatchKind::fused) tilings_[b] = cut_strips(plan, batches[b]);
  });
  std::vector<std::pair<const Front*, const Tiling*>> unfused;
  for (Index b = 0; b < length(batches); ++b)
    for (Index k = batches[b].fronts.begin; Tiling & tiling : tilings_[b]) {
      tiling.first_strip = length(lists.strip_starts);
      tiling.first_tile =
          std::exchange(lists.tiles, narrow(Count{lists.tiles} + tiling.tiles(), "tiles of panels"));
      lists.strip_starts.insert(lists.strip_starts.end(), tiling.starts.begin(), tiling.starts.end());
      lists.tiled_fronts.push_back(static_cast<const TiledFront&>(tiling));
      unfused.emplace_back(&plan.fronts[k++], &tiling);
    }
  lists.row_cuts.resize(plan.cuts);
  lists.column_cuts.resize(assembly.column_map.empty() ? 0 : plan.cuts);
  parallel_for(length(unfused), 64, [&](Index k) {
    const auto [front, tiling] = unfused[k];
    cut_children(plan, *front, *tiling, assembly.row_map, lists.row_cuts);
    if (!lists.column_cuts.empty())
      cut_children(plan, *front, *tiling, assembly.column_map, lists.column_cuts);
  });
}

}  // namespace arborlu::detail
