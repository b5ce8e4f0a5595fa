// Small fronts near the leaves go first, level by height, so that no early level waits for a large front.
// The others go by depth, which puts siblings side by side and keeps each update for one level only.
#include "plan/schedule.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace arborlu::detail {
namespace {

constexpr double flops_per_entry = 30;  // Assembling an entry of a front takes about this long.
constexpr double flops_per_front = 3000;
constexpr double runs_per_subtree_limit = 8;  // Lighter subtrees are packed together.
constexpr double level_overhead = 0.5;        // Starting a level, against the time of one small front.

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
  if (tuning.subtree_size == 0) return result;
  Array<double> work(tree.fronts(), 0.0);
  Array<Index> size(tree.fronts(), 0), count(tree.fronts(), 1);
  double total = 0;
  for (Index f = 0; f < tree.fronts(); ++f) {
    const double own = front_flops(tree.pivots(f), tree.updates(f)) + flops_per_front +
                       flops_per_entry * tree.size(f) * tree.size(f);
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

  const double enough = std::max(limit / runs_per_subtree_limit, tuning.subtree_floor);
  double packed = enough;
  for (const Index root : roots) {
    if (packed >= enough) {
      result.units.push_back({0, 0, 0, none, true, true});
      packed = 0;
    }
    packed += work[root];
    for (Index f = root - count[root] + 1; f <= root; ++f) result.add(tree, f, length(result.units) - 1);
  }
  return result;
}

// Gives each remaining front a unit. With chains, a small front joins the run of its one latest child, which
// leaves at most log2(n) low levels however deep the tree is.
Units complete(Units result, const Tree& tree, const Assembly& assembly, const Tuning& tuning, bool chains) {
  const Index subtrees = length(result.units);
  result.units.reserve(tree.fronts());
  for (Index f = 0; f < tree.fronts(); ++f) {
    if (result.of_front[f] != none) continue;
    const bool fused = tree.size(f) <= tuning.fused_sizes.back();
    bool low = fused;
    Index level = none, latest = none;
    for (const Index child : assembly.children_of(f)) {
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
  }
  return result;
}

// The longest run of each low level.
Array<Index> low_levels(const Units& units, Index subtrees) {
  Array<Index> longest;
  for (Index u = 0; u < length(units.units); ++u) {
    const Unit& unit = units.units[u];
    if (!unit.low) continue;
    if (unit.level >= length(longest)) longest.resize(unit.level + 1, 0);
    if (u >= subtrees) longest[unit.level] = std::max(longest[unit.level], unit.length);
  }
  return longest;
}

Units form_units(const Tree& tree, const Assembly& assembly, const Tuning& tuning) {
  const Units subtrees = pack_subtrees(tree, tuning);
  const auto duration = [&](const Units& units) {
    const Array<Index> longest = low_levels(units, length(subtrees.units));
    return std::accumulate(longest.begin(), longest.end(), level_overhead * length(longest));
  };
  Units plain = complete(subtrees, tree, assembly, tuning, false);
  Units chained = complete(subtrees, tree, assembly, tuning, true);
  return duration(chained) < duration(plain) ? std::move(chained) : std::move(plain);
}

// Returns the number of levels.
Index level_by_depth(const Tree& tree, Units& units) {
  const Index low_count = length(low_levels(units, 0));
  Index depths = 0;
  for (Index f = tree.fronts() - 1; f >= 0; --f) {
    Unit& unit = units.units[units.of_front[f]];
    if (unit.low || unit.top != f) continue;
    unit.level = tree.parent[f] == none ? 0 : units.units[units.of_front[tree.parent[f]]].level + 1;
    depths = std::max(depths, unit.level + 1);
  }
  for (Unit& unit : units.units)
    if (!unit.low) unit.level = low_count + depths - 1 - unit.level;
  return low_count + depths;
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
  Units units = form_units(tree, assembly, tuning);
  const Index levels = level_by_depth(tree, units);
  const Index runs = length(units.units);
  const Classes classes(tree, tuning);

  // A counting sort of the units by level and class gives each its run.
  Array<Index> run_of(runs), bucket_start(Count{levels} * classes.count() + 1, 0);
  const auto bucket = [&](const Unit& unit) {
    return Count{unit.level} * classes.count() + classes.of(unit);
  };
  for (const Unit& unit : units.units) ++bucket_start[bucket(unit)];
  std::partial_sum(bucket_start.begin(), bucket_start.end(), bucket_start.begin());
  for (Index u = runs - 1; u >= 0; --u) run_of[u] = --bucket_start[bucket(units.units[u])];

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
