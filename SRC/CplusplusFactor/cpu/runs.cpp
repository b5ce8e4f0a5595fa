#include "CplusplusFactor/cpu/runs.h"

#include "CplusplusFactor/cpu/front_sweeps.h"
#include "CplusplusFactor/cpu/fronts.h"
#include "CplusplusFactor/cpu/parcel_kernels.h"
#include "CplusplusFactor/cpu/parcels.h"
#include "base/parallel.h"

namespace arborlu::detail::cpu {

// Parcels make the order of sums depend on the schedule, so a device that may have to spill gets none.
template <class T>
Runs<T>::Runs(Device& device, const Plan& plan)
    : device_(device),
      small_limit_(plan.tuning.fused_sizes.back()),
      parcels_(plan.schedule.run_start.size()) {
  if (device.is_gpu()) return;
  Parcels made = make_parcels(plan, parcel_places<T>);
  for (Index run = 0; run < length(made); ++run)
    for (Parcel& parcel : made[run]) {
      Array<T> factors(packed_size(parcel));
      bytes_ += bytes_held(parcel) + bytes_of(factors);
      parcels_[run].push_back({std::move(parcel), std::move(factors)});
    }
  device.account(bytes_);
}

template <class T>
void Runs<T>::factor(const FrontView<T>& view, const Entries<T>& entries, Index run) {
  alignas(64) T work[parcel_places<T>];
  Index next = view.run_start[run];
  const auto factor_up_to = [&](Index end) {
    for (; next < end; ++next) factor_front(view, entries, next, small_limit_);
  };
  for (auto& [parcel, factors, is_filled] : parcels_[run]) {
    factor_up_to(parcel.stretches.front().fronts.begin);
    factor_parcel(view, entries, parcel, work, factors.data());
    is_filled = true;
    Index stored = 0;
    for (const Parcel::Stretch& stretch : parcel.stretches) {
      factor_up_to(stretch.fronts.begin);
      for (; stored < stretch.updates; ++stored)
        view.arena[parcel.updates[stored].outside] = work[parcel.updates[stored].inside];
      next = stretch.fronts.end;
    }
  }
  factor_up_to(view.run_start[run + 1]);
  if (keeps_arena_complete_) unpack(view, run);
}

template <class T>
void Runs<T>::unpack(const FrontView<T>& view, Index run) const {
  for (const Packed& packed : parcels_[run])
    if (packed.is_filled) unpack_parcel(view, packed.parcel, packed.factors.data());
}

template <class T>
void Runs<T>::complete_arena(const FrontView<T>& view) {
  if (!std::exchange(keeps_arena_complete_, true))
    parallel_for(length(parcels_), 1, [&](Index run) { unpack(view, run); });
}

template <class T>
void Runs<T>::Packed::sweep(const Sweep<T>& sweep, bool forward) {
  if (!std::exchange(is_filled, true)) pack_parcel(sweep.arena, parcel, factors.data());
  sweep_parcel(sweep, parcel, factors.data(), forward);
}

template <class T>
void Runs<T>::forward(const Sweep<T>& sweep, Index run) {
  Index next = sweep.run_start[run];
  for (Packed& packed : parcels_[run]) {
    for (const Parcel::Stretch& stretch : packed.parcel.stretches) {
      for (Index k = stretch.fronts.end;
           k < std::min(stretch.fronts.end + fronts_ahead, sweep.run_start[run + 1]); ++k)
        prefetch_front(sweep, sweep.fronts[k], true);
      forward_fronts(sweep, {next, stretch.fronts.begin});
      if (&stretch == &packed.parcel.stretches.front()) packed.sweep(sweep, true);
      next = stretch.fronts.end;
    }
  }
  forward_fronts(sweep, {next, sweep.run_start[run + 1]});
}

template <class T>
void Runs<T>::backward(const Sweep<T>& sweep, Index run) {
  Index end = sweep.run_start[run + 1];
  for (auto packed = parcels_[run].rbegin(); packed != parcels_[run].rend(); ++packed) {
    const std::vector<Parcel::Stretch>& stretches = packed->parcel.stretches;
    for (auto stretch = stretches.rbegin(); stretch != stretches.rend(); ++stretch) {
      for (Index k = std::max(stretch->fronts.begin - fronts_ahead, sweep.run_start[run]);
           k < stretch->fronts.begin; ++k)
        prefetch_front(sweep, sweep.fronts[k], false);
      backward_fronts(sweep, {stretch->fronts.end, end});
      end = stretch->fronts.begin;
    }
    packed->sweep(sweep, false);
  }
  backward_fronts(sweep, {sweep.run_start[run], end});
}

ARBORLU_INSTANTIATE_CLASS(Runs);

}  // namespace arborlu::detail::cpu
