#include "plan/planner.h"

#include <algorithm>

#include "base/parallel.h"
#include "plan/arena.h"
#include "plan/entry_mapper.h"
#include "plan/stages.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Count front_grain = 2048;
// The smallest group to try, as a share of the arena. With smaller groups, single fronts decide its size.
constexpr double smallest_group = 1.0 / 32;
// The same for factors that are compressed, as a share of their entries.
constexpr double compressed_group = 1.0 / 16;
// Columns of unfused fronts start on a 32-byte sector, in double precision.
constexpr Index column_alignment = 4;
constexpr Index cache_period = 256;  // Columns this far apart would share cache sets.

Index leading_dimension(Index rows, bool padded) {
  if (!padded) return rows;
  const Index ld = round_up(rows, column_alignment);
  return ld % cache_period == 0 ? ld + column_alignment : ld;
}

// Fills every field of the fronts except their offsets in the arena.
void describe_fronts(Plan& plan) {
  const Tree& tree = *plan.tree;
  const Assembly& assembly = *plan.assembly;
  // A root has no parent to write to, so its contributions get slots after its own inbox.
  const Array<Count> inbox = offsets_of(tree.fronts(), [&](Index f) {
    Count slots = tree.parent[f] == none ? tree.updates(f) : 0;
    for (const Index child : assembly.children_of(f)) slots += tree.updates(child);
    return slots;
  });
  plan.inbox_slots = inbox.back();
  plan.fronts.resize(tree.fronts());
  parallel_for(tree.fronts(), front_grain, [&](Index k) {
    const Index f = plan.schedule.order[k], parent = tree.parent[f];
    const bool padded = tree.size(f) > plan.tuning.fused_sizes.back();
    const bool packed = plan.tuning.has_tasks() && is_symmetric(plan.symmetry) && parent != none &&
                        !(padded && plan.tuning.is_dense(tree.pivots(f)));
    plan.fronts[k] = {.lower = 0,
                      .upper = 0,
                      .update = 0,
                      .list = tree.start[f],
                      .inbox = inbox[f],
                      .outbox = parent == none ? inbox[f + 1] - tree.updates(f) : inbox[parent],
                      .size = tree.size(f),
                      .pivots = tree.pivots(f),
                      .first = tree.first[f],
                      .id = f,
                      .ld = leading_dimension(tree.size(f), padded),
                      .update_ld = leading_dimension(tree.updates(f), padded),
                      .children = {assembly.child_start[f], assembly.child_start[f + 1]},
                      .slots = {assembly.slot_start[f], assembly.slot_start[f + 1]},
                      .packing = packed ? Packing::packed : Packing::square};
  });
}

void describe_children(Plan& plan, const Array<Index>& place) {
  plan.children.resize(plan.assembly->children.size());
  parallel_for(length(plan.children), front_grain, [&](Index c) {
    const Front& front = plan.fronts[place[plan.assembly->children[c]]];
    plan.children[c] = {front.update, front.list, front.updates(), front.update_ld, none, front.packing};
  });
}

// Gives each child of an unfused front room for as many cuts as that front can have strips.
void place_cuts(Plan& plan) {
  Count total = 0;
  for (const Batch& batch : plan.schedule.batches)
    for (Index k = batch.fronts.begin; k < batch.fronts.end && batch.kind != BatchKind::fused; ++k) {
      const Front& front = plan.fronts[k];
      for (Index c = front.children.begin; c < front.children.end; ++c) {
        plan.children[c].cuts = static_cast<Index>(total);
        total += front.size / (plan.tuning.block - 1) + 3;
      }
    }
  plan.cuts = narrow(total, "cuts of updates");
}

// In a band of one level, the batched fronts are one list of tasks. Fused ones keep their classes apart,
// since the largest front of a list decides how many tasks fit the GPU.
void list_jobs(Plan& plan) {
  const Schedule& schedule = plan.schedule;
  for (Plan::Band& band : plan.bands) {
    const Range batches{schedule.levels[band.levels.begin].batches.begin,
                        schedule.levels[band.levels.end - 1].batches.end};
    band.jobs.begin = length(plan.jobs);
    const bool whole = band.levels.size() > 1;
    for (Index b = batches.begin; b < batches.end; ++b) {
      const Batch& batch = schedule.batches[b];
      const bool by_tasks = whole || (plan.tuning.has_tasks() && !is_for_warps(batch, plan.tuning));
      if (b > batches.begin && by_tasks &&
          (whole || (batch.kind == BatchKind::batched && schedule.batches[b - 1].kind == batch.kind)))
        ++plan.jobs.back().batches.end;
      else
        plan.jobs.push_back({{b, b + 1}, by_tasks});
    }
    band.jobs.end = length(plan.jobs);
  }
}

void cut_steps(Plan& plan, Batch& batch) {
  batch.wide = batch.kind == BatchKind::dense && plan.is_wide(plan.fronts[batch.fronts.begin]);
  const Index width = batch.wide ? plan.tuning.dense_block : plan.tuning.block;
  batch.steps.begin = length(plan.steps);
  for (Index t = 0;; ++t) {
    const Index first_block = length(plan.blocks);
    for (Index k = batch.fronts.begin; k < batch.fronts.end; ++k) {
      const Front& front = plan.fronts[k];
      // The later fronts have no more pivots than this one.
      if (Count{t} * (width - 1) >= front.pivots) break;
      const PivotKind* kinds = plan.has_special_pivots(front) ? &plan.tree->kinds[front.first] : nullptr;
      const Block block =
          block_of_step(k, t, [&](Index i) { return step_boundary(i, width, front.pivots, kinds); });
      if (block.begin < block.end) plan.blocks.push_back(block);
    }
    if (length(plan.blocks) == first_block) break;
    plan.steps.push_back({first_block, length(plan.blocks)});
  }
  plan.steps.push_back({length(plan.blocks), length(plan.blocks) + batch.fronts.size()});
  for (Index k = batch.fronts.begin; k < batch.fronts.end; ++k) {
    const Front& front = plan.fronts[k];
    plan.blocks.push_back({k, 0, front.pivots, front.pivots, front.pivots});
  }
  batch.steps.end = length(plan.steps);
}

// Makes the part of the plan that decides the arena's size. It may be called again with another schedule.
void lay_out(Plan& plan, Schedule schedule) {
  plan.schedule = std::move(schedule);
  plan.factor_size = 0;
  plan.spills.clear();
  describe_fronts(plan);
  const Array<Index> place = invert(plan.schedule.order, plan.tree->fronts());
  lay_out_arena(plan, place);
  describe_children(plan, place);
}

void finish(Plan& plan) {
  if (plan.tuning.has_tasks()) place_cuts(plan);
  list_jobs(plan);
  for (Batch& batch : plan.schedule.batches)
    if (batch.kind != BatchKind::fused) cut_steps(plan, batch);
  plan.row_inboxes = map_inboxes(*plan.tree, *plan.assembly, plan.assembly->row_map);
  if (!plan.assembly->column_map.empty())
    plan.column_inboxes = map_inboxes(*plan.tree, *plan.assembly, plan.assembly->column_map);
}

}  // namespace

Assembly map_assembly(const Tree& tree, Array<EntryIndex> slot_start) {
  Assembly assembly = link_children(tree);
  assembly.row_map = map_to_parents(tree, tree.row_list);
  assembly.column_map = map_to_parents(tree, tree.column_list);
  assembly.slot_start = std::move(slot_start);
  return assembly;
}

Plan make_plan(std::shared_ptr<const Tree> tree, const Pattern& a, Symmetry symmetry, const Tuning& tuning,
               const PlaceElsewhere& place_elsewhere) {
  Plan plan;
  plan.tree = std::move(tree);
  plan.symmetry = symmetry;
  plan.tuning = tuning;
  if (tuning.compresses) plan.tuning.spill_group = 1 + compressed_group * cost_of(*plan.tree).entries;
  const auto assembly =
      std::make_shared<Assembly>(place_elsewhere ? map_assembly(*plan.tree, place_elsewhere())
                                                 : map_assembly(*plan.tree, a, is_symmetric(symmetry)));
  if (!plan.tree->stages.empty()) {
    assembly->row_couplings = find_couplings(*plan.tree, a, false);
    assembly->column_couplings = find_couplings(*plan.tree, a, true);
  }
  plan.assembly = assembly;
  // Runs of whole subtrees are prepared for the factorization and the solves together, so they keep to their
  // stages.
  const bool by_stage = !plan.tree->stages.empty() && (tuning.subtree_size > 0 || tuning.compresses);
  lay_out(plan, by_stage ? schedule_stages(*plan.tree, plan.tuning)
                         : schedule_fronts(*plan.tree, *assembly, plan.tuning));
  finish(plan);
  return plan;
}

std::optional<Plan> make_spilling_plan(const Plan& in_core, Count arena_limit) {
  Plan plan;
  plan.tree = in_core.tree;
  plan.symmetry = in_core.symmetry;
  plan.tuning = in_core.tuning;
  plan.assembly = in_core.assembly;
  const auto limit = static_cast<double>(arena_limit);
  for (double group = limit; group >= limit * smallest_group && group >= 1; group /= 2) {
    plan.tuning.spill_group = group;
    // Solves bring spilled factors back level by level, so they need the factorization's own schedule.
    lay_out(plan, plan.tree->stages.empty() ? schedule_fronts(*plan.tree, *plan.assembly, plan.tuning)
                                            : schedule_stages(*plan.tree, plan.tuning));
    if (plan.arena_size > arena_limit) continue;
    finish(plan);
    return plan;
  }
  return std::nullopt;
}

}  // namespace arborlu::detail
