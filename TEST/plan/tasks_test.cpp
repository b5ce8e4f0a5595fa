// The lists of tasks, run one task after another as the narrowest GPU would.
#include <gtest/gtest.h>

#include <set>

#include "plan/samples.h"
#include "plan/task_order.h"

namespace arborlu::detail {
namespace {

class DryRun {
 public:
  explicit DryRun(const Plan& plan)
      : plan_(plan),
        lists_(list_tasks(plan)),
        place_(invert(plan.schedule.order, plan.tree->fronts())),
        counters_(lists_.counters),
        done_(plan.fronts.size()),
        list_of_(plan.fronts.size()) {}

  void run() {
    for (const TaskLists::List& list : lists_.lists)
      for (Index t = list.tasks.begin; t < list.tasks.end && !testing::Test::HasFailure(); ++t) {
        const Task& task = lists_.tasks[t];
        if (task.kind > TaskKind::run) run_tile(task, list);
        for (Index w = 0; task.kind <= TaskKind::run && w < task.rows; ++w)
          run_fronts(task, lists_.nodes[task.node + w], list);
      }
    for (const Node& node : lists_.nodes) EXPECT_EQ(counters_[node.counters], node.awaited);
    for (const Plan::Job& job : plan_.jobs)
      for (Index b = job.batches.begin; b < job.batches.end; ++b)
        for (auto [k, end] = plan_.schedule.batches[b].fronts; k < end; ++k) expect_complete(k, job.by_tasks);
  }

  Count waits = 0;  // How often a task had a child in its own list.

 private:
  // A child that another task of the list makes must be complete, and its signal must have come only now.
  void begin(Index k, const Node& node, const TaskLists::List& list) {
    list_of_[k] = &list;
    for (auto [c, end] = plan_.fronts[k].children; c < end; ++c) {
      const Index child = place_[plan_.assembly->children[c]];
      const Signal signal = lists_.signals[c];
      ASSERT_EQ(signal.count > 0, list_of_[child] == &list && child < node.fronts.begin);
      if (signal.count == 0) continue;
      ASSERT_EQ(counters_[signal.counter], signal.count) << "a task comes before a child's";
      expect_complete(child, true);
      ++waits;
    }
  }

  void run_fronts(const Task& task, const Node& node, const TaskLists::List& list) {
    for (Index k = node.fronts.begin; k < node.fronts.end; ++k) {
      begin(k, node, list);
      const Count size = plan_.fronts[k].size;
      EXPECT_LE(size, task.kind == TaskKind::warps ? plan_.tuning.warp_front : list.largest);
      done_[k] += is_symmetric(plan_.symmetry) ? size * (size + 1) / 2 : size * size;
    }
    if (node.awaited > 0) ++counters_[node.counters];
  }

  void run_tile(const Task& task, const TaskLists::List& list) {
    const Node& node = lists_.nodes[task.node];
    const Front& front = plan_.fronts[task.front];
    const bool symmetric = is_symmetric(plan_.symmetry);
    begin(task.front, node, list);
    ASSERT_TRUE(seen_.emplace(task.front, task.row, task.column).second);
    done_[task.front] +=
        symmetric && task.row == task.column ? task.rows * (task.rows + 1) / 2 : task.rows * task.columns;
    expect_cuts(front, task.row_strip, {task.row, task.row + task.rows}, lists_.row_cuts,
                plan_.assembly->row_map);
    if (!lists_.column_cuts.empty())
      expect_cuts(front, task.column_strip, {task.column, task.column + task.columns}, lists_.column_cuts,
                  plan_.assembly->column_map);
    if (task.kind == TaskKind::assembly) return;
    Index* const progress = &counters_[node.counters + 1];
    Index &rows = progress[2 * Count{task.row_strip}],
          &columns = progress[2 * Count{task.column_strip} + (symmetric ? 0 : 1)];
    const Block& block = plan_.blocks[task.block];
    ASSERT_TRUE(block.front == task.front && block.begin == std::min({task.row, task.column, front.pivots}));
    ASSERT_GE(std::min(rows, columns), block.begin) << "a tile comes before its operands";
    if (task.kind == TaskKind::panel) {
      ASSERT_EQ(progress[2 * Count{std::min(task.row_strip, task.column_strip)}], block.end);
    }
    if (task.kind != TaskKind::update)
      (task.row < task.column ? columns : rows) += block.end - block.begin;
    else if (node.awaited > 0)
      ++counters_[node.counters];
  }

  void expect_cuts(const Front& front, Index strip, Range lines, const Array<Index>& cuts,
                   const Array<Index>& map) const {
    for (Index c = front.children.begin; c < front.children.end; ++c) {
      const Child& child = plan_.children[c];
      const auto before = [&](Index line) {
        return std::lower_bound(map.begin() + child.list, map.begin() + child.list + child.size, line) -
               (map.begin() + child.list);
      };
      ASSERT_TRUE(cuts[child.cuts + strip] == before(lines.begin) &&
                  cuts[child.cuts + strip + 1] == before(lines.end));
    }
  }

  void expect_complete(Index k, bool by_tasks) const {
    const Count size = by_tasks ? plan_.fronts[k].size : 0;
    ASSERT_EQ(done_[k], is_symmetric(plan_.symmetry) ? size * (size + 1) / 2 : size * size) << "front " << k;
  }

  const Plan& plan_;
  TaskLists lists_;
  Array<Index> place_;
  std::vector<Index> counters_;
  std::vector<Count> done_;                      // The entries of each front that tasks have made.
  std::vector<const TaskLists::List*> list_of_;  // Of each front that has begun.
  std::set<std::tuple<Index, Index, Index>> seen_;
};

TEST(Tasks, CoverEachFrontOnceAndNeverWaitForALaterOne) {
  Count waits = 0;
  for_each_plan([&](const Plan& plan, const Pattern& /*a*/) {
    // Large fronts in tiny tiles would take long, and show nothing more.
    if (!plan.tuning.has_tasks() || plan.factor_size > Count{20000} * plan.tuning.block * plan.tuning.block)
      return;
    DryRun run(plan);
    run.run();
    waits += run.waits;
  });
  EXPECT_GT(waits, 0);
}

}  // namespace
}  // namespace arborlu::detail
