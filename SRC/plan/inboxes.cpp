#include "plan/inboxes.h"

#include <array>

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// A run's slots are those of its even windows, those of its odd ones, and those that are not reused.
enum Region : std::uint8_t { even, odd, lasting };
using RegionSizes = std::array<Count, lasting + 1>;

Count window_of(const Front& front) { return front.lower / sweep_window; }

// Gives each front of a run its region, and the offset of its inbox there. A root's contributions follow its
// inbox, and are read after the sweep.
RegionSizes fill_regions(Plan& plan, Range run, const Array<Index>& place, Array<Region>& region) {
  RegionSizes sizes{}, used{};
  for (Index k = run.begin; k < run.end; ++k) {
    Front& front = plan.fronts[k];
    const Count window = window_of(front);
    if (k > run.begin && window != window_of(plan.fronts[k - 1])) used[window % 2] = 0;
    const bool is_root = plan.tree->parent[front.id] == none;
    bool is_brief = !is_root;
    Count slots = is_root ? front.updates() : 0;
    for (const Index child : plan.assembly->children_of(front.id)) {
      slots += plan.tree->updates(child);
      is_brief = is_brief && place[child] >= run.begin && window_of(plan.fronts[place[child]]) == window;
    }
    const Region own = region[k] = is_brief ? static_cast<Region>(window % 2) : lasting;
    front.inbox = std::exchange(used[own], used[own] + slots);
    if (is_root) front.outbox = slots - front.updates();
    sizes[own] = std::max(sizes[own], used[own]);
  }
  return sizes;
}

}  // namespace

void reuse_inboxes(Plan& plan) {
  const Tree& tree = *plan.tree;
  if (plan.tuning.has_tasks() || plan.tuning.spill_group > 0 || !tree.stages.empty() ||
      plan.factor_size <= 2 * sweep_window)
    return;
  const Array<Index>& run_start = plan.schedule.run_start;
  const Array<Index> place = invert(plan.schedule.order, tree.fronts());
  const Index runs = length(run_start) - 1;
  Array<Region> region(tree.fronts());
  std::vector<RegionSizes> starts(runs);
  parallel_for(runs, 1, [&](Index r) {
    starts[r] = fill_regions(plan, {run_start[r], run_start[r + 1]}, place, region);
  });
  plan.inbox_slots = 0;
  for (RegionSizes& own : starts)
    for (Count& size : own) plan.inbox_slots += std::exchange(size, plan.inbox_slots);
  parallel_for(runs, 1, [&](Index r) {
    for (Index k = run_start[r]; k < run_start[r + 1]; ++k) plan.fronts[k].inbox += starts[r][region[k]];
  });
  parallel_for(tree.fronts(), row_grain, [&](Index k) {
    Front& front = plan.fronts[k];
    const Index parent = tree.parent[front.id];
    front.outbox = parent == none ? front.inbox + front.outbox : plan.fronts[place[parent]].inbox;
  });
}

}  // namespace arborlu::detail
