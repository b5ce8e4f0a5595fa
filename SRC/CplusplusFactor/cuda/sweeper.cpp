// Deals the fronts of each level to the solve kernels.
#include <algorithm>

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {
namespace {

template <class T>
class CudaSweeper final : public Sweeper<T> {
 public:
  CudaSweeper(CudaDevice& device, const Plan& plan) : device_(device), mirror_(device) {
    for (const Level& level : plan.schedule.levels) levels_.push_back(describe(plan, level));
    on_device_ = mirror_(strips_);
    tickets_ = fronts_ == 0 ? 0 : round_up(length(levels_), 4);
    signals_ = Buffer<int>(device, tickets_ + std::max(signals(1), signals(most_columns)));
  }

  void begin_sweep(Index width) override {
    device_.zero(signals_.data(), (tickets_ + signals(width)) * Count{sizeof(int)});
  }
  void forward(const Sweep<T>& sweep, Index level) override { run(sweep, level, true); }
  void backward(const Sweep<T>& sweep, Index level) override { run(sweep, level, false); }

 private:
  struct Work {
    SmallRuns runs;
    Range forward, backward;  // Of strips.
  };

  Count signals(Index width) const {
    return width == 1 ? pivots_ * Count{sizeof(T) / sizeof(int)} : Count{fronts_} * (width / column_group);
  }

  Work describe(const Plan& plan, const Level& level) {
    const auto& batches = plan.schedule.batches;
    const Index first_run = batches[level.batches.begin].runs.begin;
    Index tiny_end = first_run, fused_end = first_run, first_unfused = level.fronts.begin;
    for (Index b = level.batches.begin; b < level.batches.end && batches[b].kind == BatchKind::fused; ++b) {
      if (batches[b].size_class == 0) tiny_end = batches[b].runs.end;
      fused_end = batches[b].runs.end;
      first_unfused = batches[b].fronts.end;
    }
    const bool single = first_unfused - level.fronts.begin == fused_end - first_run;
    const Range unfused{first_unfused, level.fronts.end};
    const Work work{{{first_run, tiny_end}, {tiny_end, fused_end}, single ? level.fronts.begin : none},
                    list_strips(plan, unfused, true),
                    list_strips(plan, unfused, false)};
    fronts_ += unfused.size();
    for (Index k = unfused.begin; k < unfused.end; ++k) pivots_ += plan.fronts[k].pivots;
    return work;
  }

  // In order of how many strips each must wait for, so that few blocks wait while others could work.
  Range list_strips(const Plan& plan, Range fronts, bool forward) {
    const Index first = length(strips_);
    const auto pivot_strips = [&](Index k) { return divide_up(plan.fronts[k].pivots, tile_side); };
    for (Index k = fronts.end - 1, mail = pivots_; k >= fronts.begin; mail += plan.fronts[k--].pivots) {
      const Index count = pivot_strips(k) + (forward ? divide_up(plan.fronts[k].updates(), tile_side) : 0);
      for (Index number = 0; number < count; ++number)
        strips_.push_back({k, number, fronts_ + k - fronts.begin, mail});
    }
    const auto waits = [&](const Strip& s) {
      return forward ? std::min(s.number, pivot_strips(s.front)) : pivot_strips(s.front) - 1 - s.number;
    };
    std::stable_sort(strips_.begin() + first, strips_.end(),
                     [&](const Strip& a, const Strip& b) { return waits(a) < waits(b); });
    return {first, length(strips_)};
  }

  void run(const Sweep<T>& sweep, Index level, bool forward) {
    const Work& work = levels_[level];
    const Range strips = forward ? work.forward : work.backward;
    sweep_small(device_.queue(), sweep, work.runs, forward);
    if (strips.size() > 0)
      sweep_strips(
          device_.queue(), sweep,
          {on_device_ + strips.begin, strips.size(), signals_.data() + level, signals_.data() + tickets_},
          forward);
  }

  CudaDevice& device_;
  std::vector<Work> levels_;
  Array<Strip> strips_;
  Index fronts_ = 0, pivots_ = 0;  // That have strips.
  Mirrors mirror_;
  const Strip* on_device_ = nullptr;

  // A ticket counter for each level. Then Strips::signals.
  Buffer<int> signals_;
  Index tickets_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Sweeper<T>> make_sweeper(CudaDevice& device, const Plan& plan) {
  return std::make_unique<CudaSweeper<T>>(device, plan);
}

#define INSTANTIATE(T) template std::unique_ptr<Sweeper<T>> make_sweeper<T>(CudaDevice&, const Plan&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
