// Small fronts near the leaves go as early as they can. The others go as late as they can, which puts
// siblings side by side and keeps each update for one level only. To save memory, this can be done for one
// group after another.
#include "plan/schedule.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace arborlu::detail {
namespace {

constexpr double runs_per_subtree_limit = 8;  // Lighter subtrees are packed together.
constexpr double first_share =
    0.6;  // A run takes this much of a worker's share of the subtrees that are left.
constexpr double least_group = 1e7;     // Entries. Less is not worth more levels.
constexpr double level_overhead = 0.5;  // Starting a level, against the time of one small front.
constexpr Index shallow_tree = 48;      // Levels, below which chains have nothing to gain.

// Fronts that one worker takes in turn.
struct Unit {
  Index level;
  Index size;    // Of its largest front.
  Index length;  // Its number of fronts.
  Index top;     // Its last front.
  bool fused, low;
};

struct Units {
  Array<Unit> units;
  Array<Index> of_front;
  Index levels = 0;
  Array<Index> group_ends{};  // The level after the last of each group.

  void add(const Tree& tree, Index f, Index unit) {
    of_front[f] = unit;
    units[unit].size = std::max(units[unit].size, tree.size(f));
    units[unit].top = f;
    ++units[unit].length;
  }
};

// Makes level 0 of the light subtrees, heaviest first. Other fronts are left at none.
Units pack_subtrees(const Tree& tree, const Tuning& tuning) {
  Units result{{}, Array<Index>(tree.fronts(), none)};
  if (tuning.subtree_size == 0 || tuning.spill_group > 0) return result;
  Array<double> work(tree.fronts(), 0.0);
  Array<Index> size(tree.fronts(), 0), count(tree.fronts(), 1);
  double total = 0;
  for (Index f = 0; f < tree.fronts(); ++f) {
    const double own = front_work(tree.pivots(f), tree.updates(f));
    total += own;
    work[f] += own;
    size[f] = std::max(size[f], tree.size(f));
    if (const Index p = tree.parent[f]; p != none) {
      work[p] += work[f];
      size[p] = std::max(size[p], size[f]);
      count[p] += count[f];
    }
  }
  const double limit = std::max(tuning.subtree_share * total, tuning.subtree_floor);
  const auto light = [&](Index f) { return f != none && work[f] <= limit && size[f] <= tuning.subtree_size; };
  Array<Index> roots;
  for (Index f = 0; f < tree.fronts(); ++f)
    if (light(f) && !light(tree.parent[f])) roots.push_back(f);
  std::stable_sort(roots.begin(), roots.end(), [&](Index a, Index b) { return work[a] > work[b]; });

  // Each run has a stack of its own, so there are few: long ones first, and short ones to even out the loads.
  const double least = std::max(limit / runs_per_subtree_limit, tuning.subtree_floor);
  double left = 0, room = 0;
  for (const Index root : roots) left += work[root];
  for (const Index root : roots) {
    if (work[root] > 2 * room) {
      result.units.push_back({0, 0, 0, none, true, true});
      room = std::max(first_share * left / tuning.workers, least);
    }
    room -= work[root];
    left -= work[root];
    for (Index f = root - count[root] + 1; f <= root; ++f) result.add(tree, f, length(result.units) - 1);
  }
  return result;
}

// Cuts the postorder into groups, and returns where each starts.
Array<Index> cut_groups(const Tree& tree, const Tuning& tuning) {
  double limit = tuning.spill_group;
  if (limit == 0 && tuning.groups > 1) limit = std::max(cost_of(tree).entries / tuning.groups, least_group);
  Array<Index> start(1, tree.fronts());
  double held = 0;
  for (Index f = tree.fronts() - 1; f > 0 && limit > 0; --f) {
    held += front_entries(tree.pivots(f), tree.updates(f));
    if (held + front_entries(tree.pivots(f - 1), tree.updates(f - 1)) <= limit) continue;
    start.push_back(f);
    held = 0;
  }
  start.push_back(0);
  std::reverse(start.begin(), start.end());
  return start;
}

// Gives each remaining front a unit, at the earliest level that its group allows. With chains, a small front
// joins the run of its one latest child, which leaves at most log2(n) low levels however deep the tree is.
Units complete(Units result, const Tree& tree, const Assembly& assembly, const Tuning& tuning,
               const Array<Index>& groups, bool chains) {
  const Index subtrees = length(result.units);
  result.units.reserve(tree.fronts());
  result.levels = subtrees > 0 ? 1 : 0;
  for (Index f = 0, group = 0, floor = 0; f < tree.fronts(); ++f) {
    if (f == groups[group + 1]) {
      ++group;
      result.group_ends.push_back(floor = result.levels);
    }
    if (result.of_front[f] != none) continue;
    const bool fused = tree.size(f) <= tuning.fused_sizes.back();
    bool low = fused;
    Index level = floor - 1, latest = none;
    for (const Index child : assembly.children_of(f)) {
      if (child < groups[group]) continue;
      const Index unit = result.of_front[child];
      low = low && result.units[unit].low;
      if (result.units[unit].level == level) latest = none;
      if (result.units[unit].level > level)
        std::tie(level, latest) = std::pair(result.units[unit].level, unit);
    }
    const bool joins = fused && latest >= subtrees && result.units[latest].fused &&
                       result.units[latest].low == low && (chains || !low);
    if (!joins) result.units.push_back({level + 1, 0, 0, none, fused, low});
    result.add(tree, f, joins ? latest : length(result.units) - 1);
    result.levels = std::max(result.levels, result.units[result.of_front[f]].level + 1);
  }
  result.group_ends.push_back(result.levels);
  return result;
}

// In small fronts, as if each level had a worker for every run.
double duration(const Units& units, Index subtrees) {
  Array<Index> longest(units.levels, 1);
  for (Index u = subtrees; u < length(units.units); ++u) {
    const Unit& unit = units.units[u];
    longest[unit.level] = std::max(longest[unit.level], unit.length);
  }
  return std::accumulate(longest.begin(), longest.end(), level_overhead * units.levels);
}

void postpone_upper_units(const Tree& tree, const Array<Index>& groups, Units& units) {
  for (Index f = tree.fronts() - 1, group = length(groups) - 2; f >= 0; --f) {
    if (f < groups[group]) --group;
    Unit& unit = units.units[units.of_front[f]];
    if (unit.low || unit.top != f) continue;
    const Index parent = tree.parent[f];
    unit.level = (parent == none || parent >= groups[group + 1] ? units.group_ends[group]
                                                                : units.units[units.of_front[parent]].level) -
                 1;
  }
}

Units form_units(const Tree& tree, const Assembly& assembly, const Tuning& tuning) {
  const Array<Index> groups = cut_groups(tree, tuning);
  Units subtrees = pack_subtrees(tree, tuning);
  const Index count = length(subtrees.units);
  Units units = complete(subtrees, tree, assembly, tuning, groups, false);
  if (units.levels > shallow_tree * length(groups)) {
    Units chained = complete(std::move(subtrees), tree, assembly, tuning, groups, true);
    if (duration(chained, count) < duration(units, count)) units = std::move(chained);
  }
  postpone_upper_units(tree, groups, units);
  return units;
}

// Units of one level and class form a batch. Fronts of one step, of a few, and of many are batched apart,
// so that the updates of the short ones hide the latency of the long ones' steps.
class Classes {
 public:
  Classes(const Tree& tree, const Tuning& tuning)
      : tree_(tree), tuning_(tuning), first_batched_(length(tuning.fused_sizes) + 1) {}

  Index count() const { return first_batched_ + 4; }
  BatchKind kind(Index c) const {
    return c < first_batched_ ? BatchKind::fused : c < count() - 1 ? BatchKind::batched : BatchKind::dense;
  }
  Index of(const Unit& unit) const {
    const auto& sizes = tuning_.fused_sizes;
    if (unit.fused)
      return static_cast<Index>(std::lower_bound(sizes.begin(), sizes.end(), unit.size) - sizes.begin());
    const Index pivots = tree_.pivots(unit.top);
    if (pivots >= tuning_.dense_pivots) return count() - 1;
    return first_batched_ + (pivots <= tuning_.block ? 0 : pivots <= 3 * tuning_.block ? 1 : 2);
  }

 private:
  const Tree& tree_;
  const Tuning& tuning_;
  Index first_batched_;
};

}  // namespace

Schedule schedule_fronts(const Tree& tree, const Assembly& assembly, const Tuning& tuning) {
  const Units units = form_units(tree, assembly, tuning);
  const Index levels = units.levels;
  const Index runs = length(units.units);
  const Classes classes(tree, tuning);

  // A counting sort of the units by level and class gives each its run, in the place of its class.
  Array<Index> run_of(runs), bucket_start(Count{levels} * classes.count() + 1, 0);
  for (Index u = 0; u < runs; ++u) run_of[u] = classes.of(units.units[u]);
  const auto bucket = [&](Index u) { return Count{units.units[u].level} * classes.count() + run_of[u]; };
  for (Index u = 0; u < runs; ++u) ++bucket_start[bucket(u)];
  std::partial_sum(bucket_start.begin(), bucket_start.end(), bucket_start.begin());
  for (Index u = runs - 1; u >= 0; --u) run_of[u] = --bucket_start[bucket(u)];

  Schedule schedule{Array<Index>(tree.fronts()), Array<Index>(runs + 1, 0), {}, {}};
  auto& start = schedule.run_start;
  for (Index u = 0; u < runs; ++u) start[run_of[u]] = units.units[u].length;
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (Index f = tree.fronts() - 1; f >= 0; --f) schedule.order[--start[run_of[units.of_front[f]]]] = f;

  for (Index level = 0; level < levels; ++level) {
    const Index* bounds = &bucket_start[Count{level} * classes.count()];
    const Index first_batch = length(schedule.batches);
    for (Index c = 0; c < classes.count(); ++c) {
      const BatchKind kind = classes.kind(c);
      if (kind != BatchKind::fused)  // Longest first, so that short ones fill the gaps.
        std::stable_sort(schedule.order.begin() + start[bounds[c]],
                         schedule.order.begin() + start[bounds[c + 1]],
                         [&](Index a, Index b) { return tree.pivots(a) > tree.pivots(b); });
      const Index step = kind == BatchKind::dense ? 1 : bounds[c + 1] - bounds[c];
      for (Index run = bounds[c]; run < bounds[c + 1]; run += step)
        schedule.batches.push_back({kind, c, {run, run + step}, {start[run], start[run + step]}});
    }
    schedule.levels.push_back(
        {{first_batch, length(schedule.batches)}, {start[bounds[0]], start[bounds[classes.count()]]}});
  }
  return schedule;
}

}  // namespace arborlu::detail
