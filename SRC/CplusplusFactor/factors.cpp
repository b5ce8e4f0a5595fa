#include "CplusplusFactor/factors.h"

#include <algorithm>

#include "CplusplusFactor/sources.h"
#include "base/progress.h"
#include "device/stream_ordered.h"

namespace arborlu::detail {
namespace {

// Tasks read A's own values. The host lists where each slot's entry comes from.
template <class T>
Count slot_scalars(const Plan& plan) {
  const Count slots = plan.assembly->slot_start.back();
  return plan.tuning.has_tasks() ? 0 : divide_up<Count>(slots * Count{sizeof(Source)}, sizeof(T));
}

}  // namespace

template <class T>
Factors<T>::Factors(Backend<T>& backend, const Plan& plan, Index order, DeviceSlots* slots,
                    const Compressor<T>& compressor)
    : backend_(backend),
      plan_(plan),
      mirror_(backend.device()),
      ops_(plan),
      spill_(backend.device(), plan),
      compressed_(compressor ? compressor(plan) : nullptr) {
  view_.fronts = mirror_(plan.fronts);
  view_.children = mirror_(plan.children);
  view_.run_start = mirror_(plan.schedule.run_start);
  view_.row_map = mirror_(plan.assembly->row_map);
  const bool one_list = plan.tree->column_list.empty();
  view_.column_map = one_list ? view_.row_map : mirror_(plan.assembly->column_map);
  view_.pivoting = replay_pivoting<T>(plan.symmetry, order);
  view_.pivoting.kinds = mirror_(plan.tree->kinds);
  blocks_ = mirror_(plan.blocks);
  if (plan.tuning.has_tasks()) {
    tasks_.emplace(backend, plan);
    unsorted_ = slots != nullptr && plan.assembly->slots.empty() ? slots : &upload_slots();
  } else {
    view_.places = mirror_(plan.assembly->places);
    slots_ = mirror_(plan.assembly->slots);
  }
  if (std::any_of(plan.schedule.batches.begin(), plan.schedule.batches.end(),
                  [](const Batch& batch) { return batch.kind == BatchKind::dense; }))
    backend.prepare_dense();
}

template <class T>
DeviceSlots& Factors<T>::upload_slots() {
  const auto upload = [&device = backend_.device()](auto& buffer, const auto& host) {
    device.copy(buffer.reserve(device, std::ssize(host)), host.data(), std::ssize(host));
  };
  upload(own_slots_.slots, plan_.assembly->slots);
  upload(own_slots_.places, plan_.assembly->places);
  return own_slots_;
}

template <class T>
Count Factors<T>::bytes_needed() const {
  const Count taken = compressed_ ? compressed_->bytes_to_take() : 0;
  if (is_allocated()) return arena_.bytes_to_reserve(plan_.arena_size) + taken;
  const Count scalars = plan_.arena_size + slot_scalars<T>(plan_) + 2 * Count{plan_.tree->eliminated()};
  // A CPU lists the entry, row and column of each slot. Its own sweeper holds that list already.
  const Count sources = compressed_ && !tasks_ ? 3 * bytes_of(plan_.assembly->slots) : 0;
  const Count bytes =
      scalars * Count{sizeof(T)} + ops_.bytes() + counters() * Count{sizeof(int)} + taken + sources;
  if (unsorted_ == nullptr) return bytes;
  const Count freed =
      unsorted_->slots.size() * Count{sizeof(EntryIndex)} + unsorted_->places.size() * Count{sizeof(Place)};
  return std::max(bytes - freed, tasks_->bytes_to_arrange());
}

template <class T>
void Factors<T>::allocate() {
  if (is_allocated()) return allocate_arena();
  Device& device = backend_.device();
  const Count n = plan_.tree->eliminated();
  if (!tasks_) view_.values = values_.reserve(device, slot_scalars<T>(plan_));
  if (DeviceSlots* const found = std::exchange(unsorted_, nullptr)) {
    view_.spots = tasks_->arrange_slots(found->slots.data(), entry_count(found->slots), found->places.data());
    *found = {};
  }
  allocate_arena();
  spill_.allocate(view_.arena);
  view_.pivoting.diagonal = pivots_.reserve(device, 2 * n);
  view_.pivoting.subdiagonal = pivots_.data() + n;
  device.zero(view_.pivoting.subdiagonal, plan_.tree->kinds.empty() ? 0 : n * Count{sizeof(T)});
  view_.pivoting.flags = flags_.reserve(device, counters());
}

template <class T>
void Factors<T>::allocate_arena() {
  if (is_allocated() && arena_.size() == plan_.arena_size) return;
  view_.arena = arena_.reserve(backend_.device(), plan_.arena_size);
  ops_.fill(backend_, {view_.fronts, blocks_, view_.arena, plan_.symmetry});
}

template <class T>
void Factors<T>::release_arena() {
  if (compressed_) arena_ = {};
}

template <class T>
int Factors<T>::factor(const ScaledMatrix<T>& a) {
  allocate();
  const FillSlots<T> fill{a.values, a.rows, a.columns, slots_, a.row_scale, a.column_scale, values_.data()};
  if (tasks_) {
    if (std::exchange(view_.values, a.values) != a.values) replay_ = nullptr;
    tasks_->adopt_scaling(fill);
  } else {
    if (factorizations_ == 0) list_sources(a.entries, fill);
    backend_.take_entries(view_, plan_.assembly->slot_start.back(), fill);
  }
  queue_levels();
  int flags = 0;
  if (!is_enqueuing(backend_.device()))
    backend_.device().download(&flags, flags_.data(), 1);  // Otherwise the solve's check decides.
  return flags;
}

template <class T>
int* Factors<T>::queue_refactor(const ScaledMatrix<T>& a) {
  if (!tasks_ || compressed_ || factorizations_ == 0 || a.values != view_.values || wants_progress())
    return nullptr;
  queue_levels();
  return flags_.data();
}

// A GPU must be waited for to know its progress, which is worth it only for large factors.
template <class T>
bool Factors<T>::wants_progress() const {
  constexpr Count watched_size = Count{1} << 28;
  return is_watched() && (!backend_.device().is_gpu() || plan_.factor_size >= watched_size);
}

template <class T>
void Factors<T>::queue_levels() {
  Device& device = backend_.device();
  device.zero(flags_.data(), flags_.size() * Count{sizeof(int)});
  is_watched_ = wants_progress();
  // Recording pays only for a pattern that is factored again.
  if (factorizations_++ == 0 || is_watched_ || compressed_) {
    run_levels();
  } else {
    if (!replay_) replay_ = device.record([this] { run_levels(); });
    replay_();
  }
}

// Dense fronts and copies to the host need streams of their own.
template <class T>
bool Factors<T>::is_chained(const Plan::Band& band) const {
  const Schedule& schedule = plan_.schedule;
  return plan_.tuning.chains_jobs && plan_.tuning.spill_group == 0 &&
         schedule.batches[schedule.levels[band.levels.end - 1].batches.end - 1].kind != BatchKind::dense;
}

template <class T>
void Factors<T>::run_levels() {
  JobStart leader = JobStart::alone;
  const std::vector<Level>& levels = plan_.schedule.levels;
  for (const Plan::Band& band : plan_.bands) {
    const NamedRange range(backend_.device(), "level");
    const Range jobs = band.jobs;
    const Index before = band.levels.begin - 1;
    // The jobs of the largest fronts start first. Meanwhile a spilling plan copies the previous level's
    // factors to the host.
    if (is_chained(band)) {
      for (Index k = 0; k < jobs.size(); ++k) run_job(jobs.end - 1 - k, k == 0 ? leader : JobStart::follows);
      leader = JobStart::leads;
    } else {
      backend_.device().concurrently(jobs.size() + (spill_.has(before) ? 1 : 0), [&](Index k) {
        k < jobs.size() ? run_job(jobs.end - 1 - k) : spill_.save(before);
      });
      leader = JobStart::alone;
    }
    if (compressed_) compressed_->take(view_, band.levels.begin);
    if (!is_watched_ || !backend_.device().is_gpu()) continue;
    backend_.device().synchronize();
    advance_by(flops_of({levels[band.levels.begin].fronts.begin, levels[band.levels.end - 1].fronts.end}));
  }
  spill_.save(length(levels) - 1);
}

template <class T>
void Factors<T>::run_job(Index job, JobStart start) {
  view_.start = start;
  const Batch& first = plan_.schedule.batches[plan_.jobs[job].batches.begin];
  if (!plan_.jobs[job].by_tasks) return factor_batch(first);
  tasks_->run(job, view_, ops_, flags_.data() + 1);
  if (first.kind == BatchKind::dense) factor_dense(first);
}

template <class T>
double Factors<T>::flops_of(Range fronts) const {
  double flops = 0;
  for (Index f = fronts.begin; f < fronts.end; ++f)
    flops += front_flops(plan_.fronts[f].pivots, plan_.fronts[f].updates());
  return flops / (is_symmetric(plan_.symmetry) ? 2 : 1);
}

// A CPU reports after each step, as if all the steps of a batch took equally long.
template <class T>
void Factors<T>::report_step(const Batch& batch) const {
  if (is_watched_ && !backend_.device().is_gpu())
    advance_by(flops_of(batch.fronts) / std::max(batch.steps.size(), 1));
}

template <class T>
void Factors<T>::factor_batch(const Batch& batch) {
  if (batch.kind == BatchKind::fused) {
    backend_.factor_fused(view_, batch);
    return report_step(batch);
  }
  backend_.assemble(view_, ops_.assemblies.of(plan_.steps[batch.steps.end - 1]));
  backend_.complete_panels(view_, batch);
  batch.kind == BatchKind::batched ? factor_batched(batch) : factor_dense(batch);
}

template <class T>
void Factors<T>::factor_batched(const Batch& batch) {
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
    const Range blocks = plan_.steps[step];
    if (step + 1 < batch.steps.end) {
      backend_.factor_diagonals(view_, ops_.diagonals.data() + blocks.begin, blocks.size());
      backend_.solve_panels(view_, ops_.panels.of(blocks));
    }
    backend_.update(view_, ops_.updates.of(blocks));
    report_step(batch);
  }
}

// To keep all of W would double a wide Cholesky front, which can be most of the factors. So the rows that a
// product takes are made just before it. A step has no more of them than there are pivots left, and so they
// fit in the unused corner above the diagonal.
template <class T>
void Factors<T>::supply_w(const Block& block, GemmOp<T>& op) {
  const Front& front = plan_.fronts[block.front];
  const Columns<T> w = block.begin == block.end
                           ? Columns<T>{view_.arena + front.upper, front.update_ld}
                           : Columns<T>{view_.arena + front.lower, front.ld}.from(front.pivots - op.k);
  backend_.for_each(
      op.n, op.k,
      MultiplyByPivots<T>{{op.a, op.a_ld}, view_.pivoting.diagonal + front.first + block.source, w});
  op.b = w.values;
  op.b_ld = static_cast<Index>(w.ld);
}

// Takes the steps of factor_batched as single calls, whose arguments the functors compute on the host.
template <class T>
void Factors<T>::factor_dense(const Batch& batch) {
  const BlockSource<T> source{plan_.fronts.data(), plan_.blocks.data(), view_.arena, plan_.symmetry};
  Device& device = backend_.device();
  const bool defers_w = batch.wide && is_symmetric(plan_.symmetry);
  // Tasks have factored the panels of a front that is not wide.
  for (Index step = tasks_ && !batch.wide ? batch.steps.end - 1 : batch.steps.begin; step < batch.steps.end;
       ++step) {
    const Block& block = plan_.blocks[plan_.steps[step].begin];
    if (step + 1 < batch.steps.end) {
      backend_.factor_diagonal(view_, MarshallLUFunc_flat<T>{source, nullptr}.describe(block));
      device.concurrently(is_symmetric(plan_.symmetry) ? 1 : trsm_per_block, [&](Index part) {
        TrsmOp<T> op = describe_panel(source, block, part);
        if (defers_w) op.w = op.x;
        backend_.solve_panel(view_, op);
      });
    }
    const bool one_part = is_symmetric(plan_.symmetry) || block.reach == block.end;
    device.concurrently(one_part ? 1 : gemm_per_block, [&](Index part) {
      GemmOp<T> op = MarshallSCUFunc_flat<T>{source, nullptr}.describe(block, part);
      if (tasks_) op.gather = {};
      if (defers_w && op.n > 0) supply_w(block, op);
      backend_.update(view_, op);
    });
    report_step(batch);
  }
}

template <class T>
FactorCounts Factors<T>::counts() const {
  FactorCounts counts;
  counts.levels = length(plan_.schedule.levels);
  counts.factor_bytes = plan_.factor_size * Count{sizeof(T)};
  counts.spilled_bytes = plan_.spilled_size * Count{sizeof(T)};
  counts.marshalled = length(plan_.blocks);
  for (const Batch& batch : plan_.schedule.batches) {
    if (batch.kind == BatchKind::fused) counts.fused_fronts += batch.fronts.size();
    for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
      const Range blocks = plan_.steps[step];
      const Block& block = plan_.blocks[blocks.begin];
      if (batch.kind == BatchKind::dense) {
        const Index rows = block.begin < block.end ? block.reach : plan_.fronts[block.front].size;
        counts.dense_factors += block.end - block.begin > plan_.tuning.block;
        counts.dense_products += rows > block.end;
      } else {
        counts.batched_lu += block.begin < block.end;
        counts.batched_trsm += tasks_ ? block.begin < block.end : ops_.panels.of(blocks).count > 0;
        counts.batched_gemm +=
            tasks_ ? block.reach > block.end || block.begin == block.end : ops_.updates.of(blocks).count > 0;
      }
    }
  }
  if (compressed_) compressed_->describe(counts);
  return counts;
}

template <class T>
PivotValues<T> Factors<T>::pivots() const {
  const Index n = plan_.tree->eliminated();
  PivotValues<T> values{Array<T>(n), Array<T>(plan_.tree->kinds.empty() ? 0 : n)};
  backend_.device().download(values.diagonal.data(), view_.pivoting.diagonal, n);
  backend_.device().download(values.subdiagonal.data(), view_.pivoting.subdiagonal,
                             length(values.subdiagonal));
  return values;
}

#define INSTANTIATE(T) template class Factors<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
