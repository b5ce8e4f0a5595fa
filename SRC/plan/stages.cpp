#include "plan/stages.h"

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

Index stage_count(const Tree& tree) { return *std::max_element(tree.stages.begin(), tree.stages.end()) + 1; }

// Adds a schedule of some fronts, which it numbers from 0, after the last level.
void append(const Schedule& part, std::span<const Index> fronts, Schedule& whole) {
  const Index front = length(whole.order), run = length(whole.run_start) - 1, batch = length(whole.batches);
  const auto shifted = [](Range range, Index by) { return Range{range.begin + by, range.end + by}; };
  for (const Index f : part.order) whole.order.push_back(fronts[f]);
  for (const Index start : std::span(part.run_start).subspan(1)) whole.run_start.push_back(front + start);
  for (const Batch& b : part.batches)
    whole.batches.push_back({b.kind, b.size_class, shifted(b.runs, run), shifted(b.fronts, front)});
  for (const Level& l : part.levels)
    whole.levels.push_back({shifted(l.batches, batch), shifted(l.fronts, front)});
  whole.stage_start.push_back(length(whole.levels));
}

}  // namespace

Couplings find_couplings(const Tree& tree, const Pattern& a, bool by_columns) {
  Array<Index> stage_of(tree.positions());
  for (Index f = 0; f < tree.fronts(); ++f)
    std::fill_n(stage_of.begin() + tree.first[f], tree.pivots(f), tree.stages[f]);
  const Array<Index> column_position = invert(tree.column_order, a.order());
  // A key holds the entry's place in A, and below it the position that is known when the entry is needed.
  const auto entries = group_keys<Count>(tree.positions(), tree.positions(), [&](Index row, auto emit) {
    const Index i = tree.row_order[row];
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      if (const Index column = column_position[a.index[e]];
          column != none && stage_of[column] != stage_of[row])
        emit(by_columns ? column : row, e << 31 | (by_columns ? row : column));
  });
  Groups<Index> targets = group_keys<Index>(stage_count(tree), tree.positions(), [&](Index p, auto emit) {
    if (!entries.group(p).empty()) emit(stage_of[p], p);
  });
  Couplings couplings{std::move(targets.start), std::move(targets.keys), {}, {}};
  couplings.start = offsets_of(length(couplings.targets),
                               [&](Index k) { return length(entries.group(couplings.targets[k])); });
  couplings.terms.resize(couplings.start.back());
  parallel_for(length(couplings.targets), row_grain, [&](Index k) {
    std::ranges::transform(
        entries.group(couplings.targets[k]), couplings.terms.begin() + couplings.start[k], [](Count key) {
          return Coupling{static_cast<EntryIndex>(key >> 31), static_cast<Index>(key & 0x7fffffff)};
        });
  });
  return couplings;
}

Schedule schedule_stages(const Tree& tree, const Tuning& tuning) {
  const Index stages = stage_count(tree);
  const auto fronts =
      group_keys<Index>(stages, tree.fronts(), [&](Index f, auto emit) { emit(tree.stages[f], f); });
  Schedule whole{{}, {0}, {}, {}, {0}};
  for (Index s = 0; s < stages; ++s) {
    Tree part;
    // The fronts of one tree are consecutive, both in the forest and in its stage.
    for (const Index f : fronts.group(s)) {
      part.parent.push_back(tree.parent[f] == none ? none : part.fronts() + tree.parent[f] - f);
      part.first.push_back(part.first.back() + tree.pivots(f));
      part.start.push_back(part.start.back() + tree.updates(f));
    }
    append(schedule_fronts(part, link_children(part), tuning), fronts.group(s), whole);
  }
  return whole;
}

Plan plan_sweeps_by_stage(const Plan& plan) {
  Plan sweeps;
  sweeps.tree = plan.tree;
  sweeps.symmetry = plan.symmetry;
  sweeps.tuning = plan.tuning;
  sweeps.inbox_slots = plan.inbox_slots;
  sweeps.schedule = schedule_stages(*plan.tree, plan.tuning);
  const Array<Index> place = invert(plan.schedule.order, plan.tree->fronts());
  for (const Index f : sweeps.schedule.order) sweeps.fronts.push_back(plan.fronts[place[f]]);
  return sweeps;
}

}  // namespace arborlu::detail
