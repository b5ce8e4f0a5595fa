#include "CplusplusFactor/lowrank/tiling.h"

#include <numeric>

#include "sparse/grouping.h"

namespace arborlu::detail::lowrank {
namespace {

Cut cut_front(const Tree& tree, Index f, Index side) {
  const Index pivot_strips = divide_up(tree.pivots(f), side),
              update_strips = divide_up(tree.updates(f), side);
  return {.first_tile = 0,
          .pivot_strips = pivot_strips,
          .strips = pivot_strips + update_strips,
          .pivot_height = divide_up(tree.pivots(f), std::max(pivot_strips, 1)),
          .update_height = divide_up(tree.updates(f), std::max(update_strips, 1))};
}

Count tiles_in(const Cut& cut, Symmetry symmetry) {
  const Count lower = cut.lower_tiles_before(cut.pivot_strips);
  return is_symmetric(symmetry) ? lower : 2 * lower - cut.pivot_strips;
}

// Fronts of one stage, depth and kernel, with the most strips of pivots first.
struct Group {
  std::span<const Index> fronts;
  Index stage;
  bool is_narrow;
};

// The groups refer to `order`, and come as a forward sweep takes them.
std::vector<Group> group_fronts(const Plan& plan, const Tiling& tiling, Array<Index>& order) {
  const Tree& tree = *plan.tree;
  Array<Index> depth(tree.fronts());
  for (Index f = tree.fronts() - 1; f >= 0; --f)
    depth[f] = tree.parent[f] == none ? 0 : depth[tree.parent[f]] + 1;
  using Key = std::tuple<Index, Index, bool>;
  Array<std::tuple<Key, Index, Index>> keyed;
  for (Index k = 0; k < tree.fronts(); ++k) {
    const Index f = plan.fronts[k].id;
    keyed.emplace_back(
        Key{tree.stages.empty() ? 0 : tree.stages[f], -depth[f], tiling.sides[f] <= narrow_side},
        -tiling.cuts[k].pivot_strips, k);
  }
  std::ranges::sort(keyed);
  order.resize(keyed.size());
  std::vector<Group> groups;
  for (Index begin = 0, end = 0; begin < length(keyed); begin = end) {
    const Key key = std::get<0>(keyed[begin]);
    for (; end < length(keyed) && std::get<0>(keyed[end]) == key; ++end) order[end] = std::get<2>(keyed[end]);
    groups.push_back({std::span(order).subspan(begin, end - begin), std::get<0>(key), std::get<2>(key)});
  }
  return groups;
}

// In each step one strip of pivots is applied to all that it comes before, which completes the next. That one
// starts first, since it takes longest. All the tiles between pivots and updates are one more step.
void list_tasks(const Group& group, bool forward, Tiling& tiling, std::vector<Tiling::Launch>& launches) {
  Array<Task>& tasks = tiling.tasks;
  const auto launch = [&](Index step, auto add_tasks) {
    const Index first = length(tasks);
    for (const Index f : group.fronts) {
      if (tiling.cuts[f].pivot_strips <= step) break;
      add_tasks(f, tiling.cuts[f].pivot_strips, tiling.cuts[f].strips);
    }
    const Index end = narrow(std::ssize(tasks), "tasks of a solve");
    if (end > first) launches.push_back({{first, end}, group.is_narrow});
  };
  launch(0, [&](Index f, Index pivot_strips, Index strips) {
    if (forward) return tasks.push_back({f, 0, {0, 0}});
    for (Index k = pivot_strips - 1; k >= 0; --k) tasks.push_back({f, k, {pivot_strips, strips}});
  });
  for (Index step = 1; step < tiling.cuts[group.fronts.front()].pivot_strips; ++step)
    launch(step, [&](Index f, Index pivot_strips, Index /*strips*/) {
      const auto strip = [&](Index turn) { return forward ? turn : pivot_strips - 1 - turn; };
      for (Index turn = step; turn < pivot_strips; ++turn)
        tasks.push_back({f, strip(turn), {strip(step - 1), strip(step - 1) + 1}});
    });
  if (!forward) return;
  launch(none, [&](Index f, Index pivot_strips, Index strips) {
    for (Index i = pivot_strips; i < strips; ++i) tasks.push_back({f, i, {0, pivot_strips}});
  });
}

}  // namespace

Index widest_side(Index tile_size) { return tile_size == 0 ? wide_side : std::min(4 * tile_size, wide_side); }

// Small tiles follow the ranks more closely, and large ones share their X and Y among more entries. The best
// side grows as the square root of the front.
Array<Index> choose_sides(const Tree& tree, Index widest) {
  constexpr double growth = 2.5;
  constexpr Index warp = 32;
  Array<Index> sides(tree.fronts());
  for (Index f = 0; f < tree.fronts(); ++f) {
    const Index best = round_up(static_cast<Index>(growth * std::sqrt(tree.size(f))), warp);
    sides[f] = std::min(std::max(best, narrow_side), widest);
  }
  return sides;
}

Count count_tiles(const Tree& tree, Symmetry symmetry, const Array<Index>& sides) {
  Count tiles = 0;
  for (Index f = 0; f < tree.fronts(); ++f) tiles += tiles_in(cut_front(tree, f, sides[f]), symmetry);
  return tiles;
}

Tiling::Tiling(const Plan& plan, Array<Index> given_sides)
    : sides(std::move(given_sides)),
      cuts(plan.fronts.size()),
      tiles(narrow(count_tiles(*plan.tree, plan.symmetry, sides), "tiles of the factors")) {
  const Array<Index> place = invert(plan.schedule.order, plan.tree->fronts());
  for (Index f = 0, next = 0; f < plan.tree->fronts(); ++f) {
    Cut& cut = cuts[place[f]] = cut_front(*plan.tree, f, sides[f]);
    cut.first_tile = std::exchange(next, next + static_cast<Index>(tiles_in(cut, plan.symmetry)));
  }
  Array<Index> order;
  const std::vector<Group> groups = group_fronts(plan, *this, order);
  const std::vector<Index>& start = plan.schedule.stage_start;
  for (const Group& group : groups) list_tasks(group, true, *this, forward[start[group.stage]]);
  for (auto group = groups.rbegin(); group != groups.rend(); ++group)
    list_tasks(*group, false, *this, backward[start[group->stage + 1] - 1]);
  tasks.shrink_to_fit();
}

}  // namespace arborlu::detail::lowrank
