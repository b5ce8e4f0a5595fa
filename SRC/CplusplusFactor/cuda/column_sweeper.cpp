// Lists the tasks of a one-column sweep, and cuts the list into launches.
#include <algorithm>

#include "CplusplusFactor/cuda/column.h"
#include "device/cuda/cuda_device.h"

namespace arborlu::detail::cuda {
namespace {

template <class T>
class ColumnSweeper final : public Sweeper<T> {
 public:
  ColumnSweeper(CudaDevice& device, const Plan& plan) : device_(device), plan_(plan), mirror_(device) {
    const Index levels = length(plan.schedule.levels);
    std::vector<Range> tasks(levels);
    std::vector<Array<Index>> long_fronts(levels);
    for (Index l = 0; l < levels; ++l) {
      tasks[l] = list_tasks(plan.schedule.levels[l], long_fronts[l]);
      sums_start_.push_back(sums_);
    }
    for (const bool forward : {true, false})
      for (Index k = 0; k < levels; ++k) {
        const Index level = forward ? k : levels - 1 - k, first = length(strips_);
        list_strips(plan, long_fronts[level], forward, strips_);
        add_launch({level, true, {first, length(strips_)}}, forward);
        add_launch({level, false, tasks[level]}, forward);
      }
    const Tree& tree = *plan.tree;
    letters_ = Buffer<T>(device, tree.eliminated() + sums_);
    mail_ = {.solution = letters_.data(),
             .sums = letters_.data() + tree.eliminated(),
             .eliminated = tree.eliminated(),
             .parents = tree.positions() > tree.eliminated() ? mirror_(tree.parent) : nullptr};
    tasks_there_ = mirror_(tasks_);
    strips_there_ = mirror_(strips_);
  }

  void forward(const Sweep<T>& sweep, Index level) override {
    if (begins_stage(level)) clear_stage(sweep, level, true);
    run(sweep, level, true);
  }

  void backward(const Sweep<T>& sweep, Index level) override {
    if (begins_stage(level + 1)) clear_stage(sweep, level, false);
    run(sweep, level, false);
  }

 private:
  // It is made when the driver comes to `level`, and may reach into the levels that follow.
  struct Launch {
    Index level;
    bool strips;
    Range items;
  };

  // Factors that spill are there for one level at a time, so launches then keep to their levels.
  bool spills() const { return !plan_.spills.empty(); }

  bool begins_stage(Index level) const {
    return std::ranges::binary_search(plan_.schedule.stage_start, level);
  }

  // One of several stages clears only its own boxes, or a solve's work would grow with the number of stages.
  void clear_stage(const Sweep<T>& sweep, Index level, bool forward) {
    const Schedule& schedule = plan_.schedule;
    const auto next = std::ranges::upper_bound(schedule.stage_start, level);
    const Index first = *std::prev(next), end = *next;
    const std::span<T> sums(mail_.sums + sums_start_[first],
                            forward ? 0 : sums_start_[end] - sums_start_[first]);
    if (schedule.stage_start.size() > 2)
      clear_mail_of(device_.queue(), sweep, mail_,
                    {schedule.levels[first].fronts.begin, schedule.levels[end - 1].fronts.end}, sums);
    else
      clear_mail(device_.queue(), sweep, mail_,
                 forward ? std::span<T>(sweep.inbox, plan_.inbox_slots) : sums);
  }

  // Nor does any launch reach into another stage.
  bool may_overlap(const Launch& earlier, const Launch& later) const {
    const auto stage = [&](Index level) {
      return std::ranges::upper_bound(plan_.schedule.stage_start, level);
    };
    return spills() ? earlier.level == later.level : stage(earlier.level) == stage(later.level);
  }

  void add_launch(const Launch& next, bool forward) {
    std::vector<Launch>& launches = forward ? forward_ : backward_;
    if (next.items.size() == 0) return;
    if (launches.empty() || !may_overlap(launches.back(), next) || launches.back().strips != next.strips)
      return launches.push_back(next);
    Range& items = launches.back().items;
    items = {std::min(items.begin, next.items.begin), std::max(items.end, next.items.end)};
  }

  void run(const Sweep<T>& sweep, Index level, bool forward) {
    const std::vector<Launch>& all = forward ? forward_ : backward_;
    const auto place = [&](const Launch& l) { return forward ? l.level - level : level - l.level; };
    const std::span<const Launch> launches(std::ranges::lower_bound(all, 0, {}, place),
                                           std::ranges::upper_bound(all, 0, {}, place));
    for (const Launch& launch : launches) {
      const bool first = &launch == all.data() || !may_overlap(*std::prev(&launch), launch);
      const auto [begin, end] = launch.items;
      if (launch.strips)
        run_column_strips(device_.queue(), first, sweep, mail_, {strips_there_ + begin, strips_there_ + end},
                          forward);
      else
        run_warp_tasks(device_.queue(), first, sweep, mail_, {tasks_there_ + begin, tasks_there_ + end},
                       forward);
    }
  }

  // In the order of the forward sweep. Fronts with too many pivots for a warp go to `long_fronts` instead.
  Range list_tasks(const Level& level, Array<Index>& long_fronts) {
    const Schedule& schedule = plan_.schedule;
    const Index first = length(tasks_);
    Array<Range> runs;
    for (Index b = level.batches.end - 1; b >= level.batches.begin; --b) {
      const Batch& batch = schedule.batches[b];
      for (Index r = batch.runs.begin; r < batch.runs.end; ++r) {
        const Index k = schedule.run_start[r];
        if (batch.kind == BatchKind::fused)
          runs.push_back({k, schedule.run_start[r + 1]});
        else if (plan_.fronts[k].pivots > warp_pivots)
          long_fronts.push_back(k);
        else
          add_triangle(k);
      }
    }
    std::ranges::sort(long_fronts);
    const Index triangles_end = length(tasks_);
    add_fused(std::move(runs));
    for (Index t = first; t < triangles_end; ++t) {
      const auto [front, sums, unused, spare] = tasks_[t].items;
      for (Index number = 0; number < pieces(front); ++number)
        tasks_.push_back({Job::piece, {front, sums, number, none}});
    }
    return {first, length(tasks_)};
  }

  Index pieces(Index front) const { return divide_up(plan_.fronts[front].updates(), piece_rows); }

  void add_triangle(Index front) {
    tasks_.push_back({Job::triangle, {front, narrow(sums_, "partial sums of a solve"), none, none}});
    sums_ += Count{pieces(front)} * plan_.fronts[front].pivots;
  }

  // Takes the first front of every run, then the second, and so on. The fronts that share a warp are then
  // independent, and no long run keeps the others from starting.
  void add_fused(Array<Range> runs) {
    while (!runs.empty()) {
      std::array<Index, 2> open{none, none};  // The last tasks for up to 8 and 16 rows.
      std::array<Index, 2> taken{};
      for (Range& run : runs) {
        const Index front = run.begin++, size = plan_.fronts[front].size;
        if (size > 16) {
          tasks_.push_back({Job::whole, {front, none, none, none}});
          continue;
        }
        const int kind = size <= 8 ? 0 : 1, place = taken[kind]++ % (size <= 8 ? 4 : 2);
        if (place == 0) {
          open[kind] = length(tasks_);
          tasks_.push_back({size <= 8 ? Job::up_to_8 : Job::up_to_16, {none, none, none, none}});
        }
        tasks_[open[kind]].items[place] = front;
      }
      std::erase_if(runs, [](Range run) { return run.size() == 0; });
    }
  }

  CudaDevice& device_;
  const Plan& plan_;
  Array<WarpTask> tasks_;
  Array<Strip> strips_;
  std::vector<Launch> forward_, backward_;
  Count sums_ = 0;
  std::vector<Count> sums_start_{0};  // Of each level.
  Mirrors mirror_;
  const WarpTask* tasks_there_ = nullptr;
  const Strip* strips_there_ = nullptr;
  Buffer<T> letters_;
  Mail<T> mail_{};
};

}  // namespace

template <class T>
std::unique_ptr<Sweeper<T>> make_column_sweeper(CudaDevice& device, const Plan& plan) {
  return std::make_unique<ColumnSweeper<T>>(device, plan);
}

#define INSTANTIATE(T) template std::unique_ptr<Sweeper<T>> make_column_sweeper<T>(CudaDevice&, const Plan&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
