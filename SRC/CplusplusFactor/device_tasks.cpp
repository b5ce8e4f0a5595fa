#include "CplusplusFactor/device_tasks.h"

#include "plan/task_order.h"

namespace arborlu::detail {

// A GPU's mirrors are copies, so the host's lists can go.
template <class T>
DeviceTasks<T>::DeviceTasks(Backend<T>& backend, const Plan& plan)
    : backend_(backend), mirror_(backend.device()) {
  Device& device = backend.device();
  TaskLists lists = list_tasks(plan);
  lists_ = std::move(lists.lists);
  counters_ = lists.counters;
  all_.tasks = mirror_(lists.tasks);
  all_.nodes = mirror_(lists.nodes);
  all_.signals = mirror_(lists.signals);
  all_.row_cuts = mirror_(lists.row_cuts);
  all_.column_cuts = lists.column_cuts.empty() ? all_.row_cuts : mirror_(lists.column_cuts);
  all_.tile_slots = sort_.tile_slots = tile_slots_.reserve(device, lists.tiles);
  sort_.fronts = mirror_(lists.tiled_fronts);
  sort_.front_count = length(lists.tiled_fronts);
  sort_.strip_starts = mirror_(lists.strip_starts);
  sort_.slot_count = plan.assembly->slot_start.back();
  sort_.spots = spots_.reserve(device, sort_.slot_count);
  for (const TiledFront& front : lists.tiled_fronts)
    sort_.most_slots = std::max(sort_.most_slots, front.slots.size());
  device.synchronize();
}

template <class T>
const Spot* DeviceTasks<T>::arrange_slots(EntryIndex* slots, EntryIndex entries, const Place* places) {
  const Buffer<EntryIndex> scratch(backend_.device(), sort_.slot_count);
  sort_.slots = slots;
  sort_.entries = entries;
  sort_.places = places;
  sort_.moved = scratch.data();
  backend_.device().zero(tile_slots_.data(), tile_slots_.size() * Count{sizeof(EntryRange)});
  backend_.sort_slots(sort_);
  backend_.device().synchronize();
  return spots_.data();
}

template <class T>
void DeviceTasks<T>::run(Index job, const FrontView<T>& view, const Marshalled<T>& ops, int* counters) const {
  TaskView<T> list = all_;
  list.tasks += lists_[job].tasks.begin;
  list.count = lists_[job].tasks.size();
  list.largest = lists_[job].largest;
  list.counters = counters;
  list.diagonals = ops.diagonals.data();
  list.panels = ops.panels.ops.data();
  list.updates = ops.updates.ops.data();
  backend_.run_tasks(view, list);
}

ARBORLU_INSTANTIATE_CLASS(DeviceTasks);

}  // namespace arborlu::detail
