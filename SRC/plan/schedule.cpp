// Small fronts near the leaves are scheduled as early as possible. The others are scheduled as late as
// possible, which puts siblings in the same level and keeps each update for one level only. To save memory,
// the postorder may be cut into groups that are scheduled one after another.
#include "plan/schedule.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr double runs_per_subtree_limit = 8;  // Lighter subtrees are packed together.
// Threads that share a small front mostly pass it between their caches. So a subtree of up to this many flops
// may have a larger share of the work, though that balances the workers less well.
constexpr double cached_subtree = 1e8, larger_share = 4;
// A run takes this much of a worker's share of the subtrees that are left.
constexpr double first_share = 0.6;
// A call can be cancelled only between runs, so none has many more flops than this.
constexpr double longest_run = 5e9;
// A group of fewer factor entries saves too little to be worth more levels.
constexpr double least_group = 1e7;
constexpr double level_overhead = 0.5;  // The time to start a level, relative to that of one small front.
constexpr Index shallow_tree = 48;      // A tree with fewer levels gains nothing from chains.

// Fronts that one worker takes in turn.
struct Unit {
  Index level;
  Index size = 0;    // The rows of its largest front.
  Index length = 0;  // Its number of fronts.
  Index top = none;  // Its last front.
  // A unit is low if it and everything below it in its group is fused. Low units are not postponed.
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

// Packs the light subtrees into the units of level 0, heaviest first. The other fronts get no unit yet.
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
  const double share = tuning.subtree_share * total;
  const double usual = std::max(std::min(share, longest_run), tuning.subtree_floor);
  const double limit = std::max(usual, std::min(larger_share * share, cached_subtree));
  const auto light = [&](Index f) { return f != none && work[f] <= limit && size[f] <= tuning.subtree_size; };
  Array<Index> roots;
  for (Index f = 0; f < tree.fronts(); ++f)
    if (light(f) && !light(tree.parent[f])) roots.push_back(f);
  std::stable_sort(roots.begin(), roots.end(), [&](Index a, Index b) { return work[a] > work[b]; });

  // Each run needs its own stack of updates, so there should be few runs. Long ones come first, and short
  // ones follow to even out the workers' loads.
  const double least = std::max(usual / runs_per_subtree_limit, tuning.subtree_floor);
  double left = 0, capacity = 0;
  for (const Index root : roots) left += work[root];
  for (const Index root : roots) {
    if (work[root] > 2 * capacity) {
      result.units.push_back({.level = 0, .fused = true, .low = true});
      capacity = std::max(std::min(first_share * left / tuning.workers, longest_run), least);
    }
    capacity -= work[root];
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
Units assign_levels(Units result, const Tree& tree, const Assembly& assembly, const Tuning& tuning,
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
    if (!joins) result.units.push_back({.level = level + 1, .fused = fused, .low = low});
    result.add(tree, f, joins ? latest : length(result.units) - 1);
    result.levels = std::max(result.levels, result.units[result.of_front[f]].level + 1);
  }
  result.group_ends.push_back(result.levels);
  return result;
}

// Estimates the schedule's time in units of one small front, as if every run had a worker to itself.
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
  Units units = assign_levels(subtrees, tree, assembly, tuning, groups, false);
  if (units.levels > shallow_tree * length(groups)) {
    Units chained = assign_levels(std::move(subtrees), tree, assembly, tuning, groups, true);
    if (duration(chained, count) < duration(units, count)) units = std::move(chained);
  }
  postpone_upper_units(tree, groups, units);
  return units;
}

// The units of one level and class form a batch. On a GPU, fronts that take one step, a few steps and many
// steps are in different classes, so that the short ones' updates hide the latency of the long ones' steps. A
// CPU runs one batch after another, and would only have more barriers.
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
    if (tuning_.is_dense(pivots)) return count() - 1;
    if (!tuning_.has_tasks()) return first_batched_;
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

  // A counting sort by level and class numbers the runs. run_of first holds each unit's class, and then its
  // run.
  Array<Index> run_of(runs), bucket_start(Count{levels} * classes.count() + 1, 0);
  parallel_for(runs, row_grain, [&](Index u) { run_of[u] = classes.of(units.units[u]); });
  const auto bucket = [&](Index u) { return Count{units.units[u].level} * classes.count() + run_of[u]; };
  for (Index u = 0; u < runs; ++u) ++bucket_start[bucket(u)];
  std::partial_sum(bucket_start.begin(), bucket_start.end(), bucket_start.begin());
  for (Index u = runs - 1; u >= 0; --u) run_of[u] = --bucket_start[bucket(u)];

  Schedule schedule{Array<Index>(tree.fronts()), Array<Index>(runs + 1, 0), {}, {}, {0, levels}};
  auto& start = schedule.run_start;
  for (Index u = 0; u < runs; ++u) start[run_of[u]] = units.units[u].length;
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (Index f = tree.fronts() - 1; f >= 0; --f) schedule.order[--start[run_of[units.of_front[f]]]] = f;

  for (Index level = 0; level < levels; ++level) {
    const Index* bounds = &bucket_start[Count{level} * classes.count()];
    const Index first_batch = length(schedule.batches);
    for (Index c = 0; c < classes.count(); ++c) {
      const BatchKind kind = classes.kind(c);
      if (kind != BatchKind::fused)  // The longest fronts start first, so that short ones fill the gaps.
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
