// A task that starts too early waits in a place that another could use, and one that starts too late delays
// the root. So each list has the order in which a simulated GPU would start its tasks: of those that are
// ready, the one with the longest path ahead of it goes first.
#include "plan/task_order.h"

#include <algorithm>
#include <queue>

#include "base/parallel.h"
#include "plan/tiling.h"

namespace arborlu::detail {
namespace {

// Rough times on an H100, in microseconds. They decide only the order.
constexpr double task_time = 5;      // To read a task's description and children, and to pass its result on.
constexpr double pivot_time = 0.1;   // To eliminate one pivot.
constexpr double depth_time = 0.08;  // For each unit of a tile's inner dimension, on a busy GPU.

constexpr Index update_slice = 128;  // The tiles of an update are started in slices of about this many.
// They go row by row through this many columns, so that neighbours share their operands through the L2 cache.
constexpr Index update_columns = 8;

// A node's progress in the simulation. The phases of an unfused front are its first diagonal tile, each
// step's panels with the next diagonal tile, and then slices of its update.
struct Work {
  Range fronts;
  const Tiling* tiling;  // Null for a run.
  Index largest = 0, pivots = 0;
  Index parent = none, unfinished_children = 0;
  Index node = none, phase = 0;
  double ready = 0, ahead = 0;
};

struct Listed {
  Array<Task> tasks;
  std::vector<Node> nodes;
  Index counters = 0, largest = 0;
};

class Lister {
 public:
  Lister(const Plan& plan, const Tilings& tilings, const Array<Index>& place, Range batches)
      : plan_(plan), symmetric_(is_symmetric(plan.symmetry)) {
    const Schedule& schedule = plan.schedule;
    for (Index b = batches.begin; b < batches.end; ++b)
      for (auto [r, end] = schedule.batches[b].runs; r < end; ++r) {
        const Range fronts{schedule.run_start[r], schedule.run_start[r + 1]};
        const bool fused = schedule.batches[b].kind == BatchKind::fused;
        work_.push_back({fronts, fused ? nullptr : &tilings.of(b, fronts.begin)});
      }
    for (Index w = length(work_) - 1; w >= 0; --w) link(work_[w], place);
  }

  Listed run() && {
    Count most_tasks = 0;
    for (const Work& work : work_) {
      const Count strips = work.tiling == nullptr ? 1 : work.tiling->strips;
      most_tasks += symmetric_ ? strips * (strips + 1) / 2 : strips * strips;
    }
    out_.tasks.reserve(most_tasks);
    for (Index w = 0; w < length(work_); ++w)
      if (work_[w].unfinished_children == 0) ready_.emplace(work_[w].ahead, -w);
    while (!ready_.empty() || !waiting_.empty()) {
      if (ready_.empty()) now_ = std::max(now_, -waiting_.top().first);
      for (; !waiting_.empty() && -waiting_.top().first <= now_; waiting_.pop())
        ready_.emplace(work_[-waiting_.top().second].ahead, waiting_.top().second);
      const Index w = -ready_.top().second;
      ready_.pop();
      advance(w);
    }
    return std::move(out_);
  }

 private:
  static double step_time(Index pivots) { return task_time + pivot_time * pivots; }

  // The parent comes later, and so has been linked already.
  void link(Work& work, const Array<Index>& place) {
    for (Index k = work.fronts.begin; k < work.fronts.end; ++k) {
      work.largest = std::max(work.largest, plan_.fronts[k].size);
      work.pivots += plan_.fronts[k].pivots;
    }
    work.ahead = pivot_time * work.pivots +
                 task_time * (work.tiling == nullptr ? work.fronts.size() : work.tiling->steps + 2);
    const Index parent = plan_.tree->parent[plan_.fronts[work.fronts.end - 1].id];
    if (parent == none || place[parent] >= work_.back().fronts.end) return;
    const auto above =
        std::ranges::upper_bound(work_, place[parent], {}, [](auto& w) { return w.fronts.end; });
    work.parent = static_cast<Index>(above - work_.begin());
    work.ahead += above->ahead;
    ++above->unfinished_children;
  }

  void advance(Index w) {
    Work& work = work_[w];
    if (work.node == none) {
      work.node = length(out_.nodes);
      out_.nodes.push_back({work.fronts, out_.counters, 0});
      out_.counters += 1 + (work.tiling == nullptr ? 0 : 2 * work.tiling->strips);
    }
    const bool ended = work.tiling == nullptr ? add_run(work) : add_phase(work);
    if (!ended) return waiting_.emplace(-work.ready, -w);
    if (work.parent == none) return;
    Work& parent = work_[work.parent];
    parent.ready = std::max(parent.ready, work.ready);
    if (--parent.unfinished_children == 0) waiting_.emplace(-parent.ready, -work.parent);
  }

  void occupy(double time) { now_ += time / plan_.tuning.workers; }
  void count_for_parent(const Work& work) {
    if (work.parent != none) ++out_.nodes[work.node].awaited;
  }

  bool add_run(Work& work) {
    const double time = task_time * work.fronts.size() + pivot_time * work.pivots;
    const bool by_warp = work.largest <= plan_.tuning.warp_front;
    out_.largest = std::max(out_.largest, work.largest);
    Task* const last = out_.tasks.empty() ? nullptr : &out_.tasks.back();
    if (by_warp && last != nullptr && last->kind == TaskKind::warps && last->rows < warps_in_task &&
        last->node + last->rows == work.node) {
      ++last->rows;
    } else {
      Task& task = out_.tasks.emplace_back(Task{});
      task.node = work.node;
      task.front = work.fronts.begin;
      task.rows = 1;
      task.kind = by_warp ? TaskKind::warps : TaskKind::run;
      occupy(time);
    }
    count_for_parent(work);
    work.ready = now_ + time;
    return true;
  }

  // Returns whether the front has no more phases.
  bool add_phase(Work& work) {
    const Tiling& tiling = *work.tiling;
    const Index steps = tiling.steps, strips = tiling.strips, next = work.phase++;
    if (next > steps) return add_slice(work, next - 1);
    const double start = now_;
    for (Index i = next; i < strips; ++i) {
      if (next > 0) add_tile(work, i, next - 1);
      if (next > 0 && !symmetric_) add_tile(work, next - 1, i);
      if (i == next && next < steps) add_tile(work, i, i);
    }
    const double time = step_time(next < steps ? tiling.starts[next + 1] - tiling.starts[next] : 0);
    work.ready =
        next < steps ? start + time : now_ + time + depth_time * tiling.starts[std::max(steps - 1, 0)];
    work.ahead -= time;
    return next == steps && steps == strips;
  }

  bool add_slice(Work& work, Index column) {
    const Index strips = work.tiling->strips, first = length(out_.tasks);
    while (column < strips && length(out_.tasks) - first < update_slice) {
      const Index end = std::min(column + update_columns, strips);
      for (Index i = symmetric_ ? column : work.tiling->steps; i < strips; ++i)
        for (Index j = column; j < (symmetric_ ? std::min(i + 1, end) : end); ++j) {
          add_tile(work, i, j);
          count_for_parent(work);
        }
      column = end;
    }
    work.phase = column + 1;
    work.ready = column < strips ? now_ : now_ + task_time + depth_time * work.pivots;
    return column == strips;
  }

  void add_tile(const Work& work, Index i, Index j) {
    const Tiling& tiling = *work.tiling;
    const Index step = std::min({i, j, tiling.steps});
    const bool in_update = step == tiling.steps;
    Task& task = out_.tasks.emplace_back(Task{});
    task.node = work.node;
    task.front = work.fronts.begin;
    task.kind = step >= length(tiling.blocks) ? TaskKind::assembly
                : in_update                   ? TaskKind::update
                : i == j                      ? TaskKind::diagonal
                                              : TaskKind::panel;
    task.block = step >= length(tiling.blocks) ? none : tiling.blocks[step];
    task.row = tiling.starts[i];
    task.column = tiling.starts[j];
    task.row_strip = static_cast<std::uint16_t>(i);
    task.column_strip = static_cast<std::uint16_t>(j);
    task.rows = static_cast<std::uint8_t>(tiling.starts[i + 1] - task.row);
    task.columns = static_cast<std::uint8_t>(tiling.starts[j + 1] - task.column);
    task.tile = in_update ? none : tiling.tile(i, j);
    occupy(task_time + depth_time * tiling.starts[step]);
  }

  // Both hold minus the numbers of their work, so that the earlier of two equal ones comes first.
  using Queue = std::priority_queue<std::pair<double, Index>>;

  const Plan& plan_;
  bool symmetric_;
  std::vector<Work> work_;
  Queue ready_, waiting_;  // By the path ahead, and by minus the time when the work is ready.
  double now_ = 0;
  Listed out_;
};

}  // namespace

TaskLists list_tasks(const Plan& plan) {
  TaskLists result;
  const Tilings tilings(plan, result);
  const Array<Index> place = invert(plan.schedule.order, plan.tree->fronts());
  std::vector<Listed> parts(plan.jobs.size());
  parallel_for(length(parts), plan.tree->fronts() > 4096 ? 1 : length(parts) + 1, [&](Index j) {
    if (plan.jobs[j].by_tasks) parts[j] = Lister(plan, tilings, place, plan.jobs[j].batches).run();
  });
  Count total = 0;
  for (const Listed& part : parts) total += length(part.tasks);
  result.tasks.reserve(narrow(total, "tasks of a factorization"));
  Array<Signal> of_front(plan.fronts.size(), Signal{});
  for (Listed& part : parts) {
    const Index first = length(result.tasks);
    result.tasks.resize(first + part.tasks.size());
    parallel_for(length(part.tasks), row_grain, [&](Index k) {
      result.tasks[first + k] = part.tasks[k];
      result.tasks[first + k].node += length(result.nodes);
    });
    for (Node node : part.nodes) {
      node.counters += result.counters;
      of_front[node.fronts.end - 1] = {node.counters, node.awaited};
      result.nodes.push_back(node);
    }
    result.counters += part.counters;
    result.lists.push_back({{first, length(result.tasks)}, part.largest});
  }
  result.signals.resize(plan.children.size());
  parallel_for(length(plan.children), light_grain,
               [&](Index c) { result.signals[c] = of_front[place[plan.assembly->children[c]]]; });
  return result;
}

}  // namespace arborlu::detail
