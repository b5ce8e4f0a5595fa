// A plan's lists of tasks on a GPU, with the slots of A's entries arranged for them.
#pragma once

#include "CplusplusFactor/marshalled.h"
#include "plan/tasks.h"

namespace arborlu::detail {

template <class T>
class DeviceTasks {
 public:
  DeviceTasks(Backend<T>& backend, const Plan& plan);

  Index counters() const { return counters_; }

  // Gives each tile a range of slots, and returns their spots. Neither array is needed afterwards.
  const Spot* arrange_slots(EntryIndex* slots, EntryIndex entries, const Place* places);
  Count bytes_to_arrange() const { return sort_.slot_count * Count{sizeof(EntryIndex)}; }

  // Gives the spots the scale factors of their entries.
  void adopt_scaling(const FillSlots<T>& scaling) const {
    backend_.scale_spots(sort_.spots, sort_.slot_count, scaling);
  }

  // The counters must be cleared before a factorization's first job.
  void run(Index job, const FrontView<T>& view, const Marshalled<T>& ops, int* counters) const;

 private:
  Backend<T>& backend_;
  Mirrors mirror_;
  std::vector<TaskLists::List> lists_;
  Index counters_ = 0;
  Buffer<EntryRange> tile_slots_;
  Buffer<Spot> spots_;
  TaskView<T> all_{};
  SlotSort sort_{};
};

}  // namespace arborlu::detail
