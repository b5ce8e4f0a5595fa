// Lists the tasks of a sweep with several columns, and passes one column on.
#include "CplusplusFactor/cuda/sweeper.h"

#include <algorithm>

#include "CplusplusFactor/cuda/clear.h"
#include "CplusplusFactor/cuda/column.h"
#include "CplusplusFactor/cuda/sweep_tasks.h"
#include "device/cuda/cuda_device.h"

namespace arborlu::detail::cuda {
namespace {

// A thread takes a bundled front's rows and its inbox's slots in turn. With more of them, strips are quicker.
constexpr Index most_bundled_steps = 56;

// A bundle has a front for each warp, and more only if there are this many bundles for each multiprocessor.
constexpr Index least_bundled_fronts = 5, ample_bundles = 6;

Index pivot_strips(const Front& f) { return std::max(divide_up(f.pivots, tile_side), 1); }
Index all_strips(const Front& f) { return divide_up(update_top(f) + f.updates(), tile_side); }

// The tasks in the order of a sweep, and those of each level.
struct TaskOrder {
  Array<SweepTask> tasks;
  std::vector<Range> of_level;
};

template <class T>
class TaskLister {
 public:
  TaskLister(const Plan& plan, Index multiprocessors) : plan_(plan), multiprocessors_(multiprocessors) {
    link_fronts();
    for (Index level = 0; level < length(plan.schedule.levels); ++level) cut_waves(level);
  }

  const Array<Link>& links() const { return links_; }
  const Array<Member>& members() const { return members_; }

  TaskOrder order(bool forward) const {
    TaskOrder result{{}, std::vector<Range>(plan_.schedule.levels.size(), {none, none})};
    for (Index k = 0; k < length(waves_); ++k) {
      const Wave& wave = waves_[forward ? k : length(waves_) - 1 - k];
      Range& level = result.of_level[wave.level];
      if (level.begin == none) level.begin = length(result.tasks);
      add_strips(wave.unbundled, forward, result.tasks);
      result.tasks.insert(result.tasks.end(), bundles_.begin() + wave.bundles.begin,
                          bundles_.begin() + wave.bundles.end);
      level.end = length(result.tasks);
    }
    return result;
  }

 private:
  // Fronts of one level that are independent of each other.
  struct Wave {
    Index level;
    Range bundles, unbundled;
  };

  // The choice depends on the tree alone, so that every plan gives the same bits.
  bool is_bundled(Index k) const {
    return plan_.fronts[k].pivots <= most_bundled_pivots && steps_[k] <= most_bundled_steps;
  }

  // Children come before their parents in the plan.
  void link_fronts() {
    const Index count = length(plan_.fronts);
    const Array<Index> place = invert(plan_.schedule.order, count);
    links_.assign(count, {0, none, 0, 0});
    steps_.assign(count, 0);
    for (Index k = 0; k < count; ++k) {
      const Front& f = plan_.fronts[k];
      const Index parent = plan_.tree->parent[f.id];
      steps_[k] += f.size;
      if (parent == none || f.updates() == 0) continue;
      const Index p = place[parent];
      links_[k] = {links_[k].arrivals, p, plan_.fronts[p].first, pivot_strips(plan_.fronts[p])};
      links_[p].arrivals += is_bundled(k) ? 1 : all_strips(f) - update_top(f) / tile_side;
      steps_[p] += f.updates();
    }
  }

  // Takes the first front of every run, then the second, and so on.
  void cut_waves(Index level) {
    const Schedule& schedule = plan_.schedule;
    const Range batches = schedule.levels[level].batches;
    Array<Range> runs;
    for (Index b = batches.end - 1; b >= batches.begin; --b)
      for (auto [r, end] = schedule.batches[b].runs; r < end; ++r)
        runs.push_back({schedule.run_start[r], schedule.run_start[r + 1]});
    do {
      const Index first_member = length(members_), first_bundle = length(bundles_),
                  first_unbundled = length(unbundled_);
      for (Range& run : runs) {
        const Index k = run.begin++;
        is_bundled(k) ? members_.push_back({k, 0}) : unbundled_.push_back(k);
      }
      add_bundles(first_member);
      waves_.push_back({level, {first_bundle, length(bundles_)}, {first_unbundled, length(unbundled_)}});
      std::erase_if(runs, [](Range run) { return run.size() == 0; });
    } while (!runs.empty());
  }

  void add_bundles(Index first) {
    const Index share = (length(members_) - first) / (ample_bundles * multiprocessors_),
                most = std::clamp(share - share % least_bundled_fronts, least_bundled_fronts,
                                  most_bundled_fronts);
    for (Index m = first, used = 0; m < length(members_); ++m) {
      const Front& f = plan_.fronts[members_[m].front];
      const int bytes = BundleLayout<T>(f.size, f.pivots).end;
      if (m == first || bundles_.back().members == most || used + bytes > bundle_bytes<T>) {
        bundles_.push_back({m, 0, 0});
        used = 0;
      }
      members_[m].place = std::exchange(used, used + bytes);
      ++bundles_.back().members;
    }
  }

  // Strips that wait for fewer others come first, so that few blocks wait while others could work.
  void add_strips(Range fronts, bool forward, Array<SweepTask>& tasks) const {
    Array<Index> open(unbundled_.begin() + fronts.begin, unbundled_.begin() + fronts.end);
    for (Index waits = 0; !open.empty(); ++waits) {
      for (const Index k : open) {
        const Index solving = pivot_strips(plan_.fronts[k]);
        if (!forward) {
          tasks.push_back({k, solving - 1 - waits, 0});
          continue;
        }
        const Index end = waits < solving ? waits + 1 : all_strips(plan_.fronts[k]);
        for (Index number = waits; number < end; ++number) tasks.push_back({k, number, 0});
      }
      std::erase_if(open,
                    [&](Index k) { return waits == pivot_strips(plan_.fronts[k]) - (forward ? 0 : 1); });
    }
  }

  const Plan& plan_;
  Index multiprocessors_;
  Array<Link> links_;
  Array<Count> steps_;
  Array<Member> members_;
  Array<SweepTask> bundles_;
  Array<Index> unbundled_;
  std::vector<Wave> waves_;
};

template <class T>
class CudaSweeper final : public Sweeper<T> {
 public:
  CudaSweeper(CudaDevice& device, const Plan& plan)
      : device_(device), plan_(plan), column_(make_column_sweeper<T>(device, plan)) {}

  // In each sweep a front has at most two tasks, and one more for each whole strip of its rows.
  Count bytes_needed(Index width) const override {
    if (width == 1 || lists_) return 0;
    const Count fronts = length(plan_.fronts), rows = plan_.tree->start.back() + plan_.tree->eliminated();
    return fronts * Count{sizeof(Link) + sizeof(Member) + most_parts * sizeof(int)} +
           2 * (2 * fronts + rows / tile_side) * Count{sizeof(SweepTask)};
  }

  bool divides() const override { return true; }

  void begin_sweep(Index width) override {
    if (width > 1 && !lists_) lists_ = std::make_unique<Lists>(device_, plan_);
  }
  void forward(const Sweep<T>& sweep, Index level) override {
    sweep.width == 1 ? column_->forward(sweep, level) : run(sweep, level, true);
  }
  void backward(const Sweep<T>& sweep, Index level) override {
    sweep.width == 1 ? column_->backward(sweep, level) : run(sweep, level, false);
  }

 private:
  static constexpr int most_parts = parts_in<T>(most_columns);

  // These take their memory at the first solve of several columns.
  struct Lists {
    Lists(CudaDevice& device, const Plan& plan)
        : mirror(device), counters(device, Count{length(plan.fronts)} * most_parts) {
      const TaskLister<T> lister(plan, device.multiprocessors());
      members = mirror(lister.members());
      links = mirror(lister.links());
      for (const bool forward : {true, false}) {
        TaskOrder order = lister.order(forward);
        (forward ? ahead : back) = Direction{mirror(order.tasks), std::move(order.of_level)};
      }
    }

    struct Direction {
      const SweepTask* tasks = nullptr;
      std::vector<Range> of_level;
    };

    Mirrors mirror;
    Buffer<int> counters;
    const Member* members = nullptr;
    const Link* links = nullptr;
    Direction ahead, back;
  };

  // A stage is launched at its first level. But factors that spill are there for one level at a time.
  void run(const Sweep<T>& sweep, Index level, bool forward) {
    const Schedule& schedule = plan_.schedule;
    const auto next_stage = std::ranges::upper_bound(schedule.stage_start, level);
    const Index lowest = *std::prev(next_stage), highest = *next_stage - 1;
    const bool begins = level == (forward ? lowest : highest), spills = !plan_.spills.empty();
    if (!begins && !spills) return;
    const int parts = parts_in<T>(sweep.width);
    int* const counters = lists_->counters.data();
    if (const Range fronts{schedule.levels[lowest].fronts.begin, schedule.levels[highest].fronts.end}; begins)
      clear_words(device_.queue(), counters + Count{fronts.begin} * parts,
                  Count{fronts.size()} * parts * Count{sizeof(int)});
    const auto& [tasks, of_level] = forward ? lists_->ahead : lists_->back;
    const Range taken{of_level[level].begin, of_level[spills ? level : forward ? highest : lowest].end};
    run_sweep_tasks(device_.queue(), sweep,
                    {tasks + taken.begin, lists_->members, lists_->links, counters, parts}, taken.size(),
                    forward);
  }

  CudaDevice& device_;
  const Plan& plan_;
  std::unique_ptr<Sweeper<T>> column_;
  std::unique_ptr<Lists> lists_;
};

}  // namespace

template <class T>
std::unique_ptr<Sweeper<T>> make_sweeper(CudaDevice& device, const Plan& plan) {
  return std::make_unique<CudaSweeper<T>>(device, plan);
}

#define INSTANTIATE(T) template std::unique_ptr<Sweeper<T>> make_sweeper<T>(CudaDevice&, const Plan&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
