#include "CplusplusFactor/cuda/entries.h"

#include <numeric>

#include "CplusplusFactor/cuda/launch.cuh"
#include "device/cuda/cuda_device.h"
#include "plan/entry_mapper.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;  // One for each entry.

Shape shape_for(Count entries) { return {blocks(divide_up<Count>(entries, threads)), threads}; }

__device__ Count entry_index() { return Count{blockIdx.x} * threads + threadIdx.x; }

__global__ void entry_rows_kernel(const Count* start, Index n, EntryIndex entries, Index* rows) {
  const Count e = entry_index();
  if (e >= entries) return;
  Index row = 0;
  for (Index count = n; count > 1; count -= count / 2) row += start[row + count / 2] <= e ? count / 2 : 0;
  rows[e] = row;
}

// Counts each front's entries, and numbers them within the front. The entries that one warp has for a front
// get consecutive numbers, so their values are later stored together.
__global__ void count_entries_kernel(EntryMapper mapper, EntryLines lines, EntryIndex entries,
                                     EntryIndex* counts, EntryIndex* slots) {
  const Count e = entry_index();
  const Index f =
      e < entries ? mapper.front_of(mapper.rows[lines.rows[e]], mapper.columns[lines.columns[e]]) : none;
  const unsigned peers = __match_any_sync(whole_warp, f);
  const int lane = thread_index() % warp_size, leader = __ffs(static_cast<int>(peers)) - 1;
  EntryIndex first = 0;
  if (lane == leader && f != none) first = atomicAdd(counts + f, static_cast<EntryIndex>(__popc(peers)));
  first = __shfl_sync(whole_warp, first, leader);
  if (e < entries) slots[e] = f == none ? no_entry : first + __popc(peers & ((1U << lane) - 1));
}

__global__ void place_entries_kernel(EntryMapper mapper, EntryLines lines, EntryIndex entries,
                                     const EntryIndex* slot_start, EntryIndex* slots, Place* places) {
  const Count e = entry_index();
  if (e >= entries || slots[e] == no_entry) return;
  const Whereabouts row = mapper.rows[lines.rows[e]], column = mapper.columns[lines.columns[e]];
  const Index f = mapper.front_of(row, column);
  places[slots[e] += slot_start[f]] = {mapper.line_of(f, mapper.row_list, row.position),
                                       mapper.line_of(f, mapper.column_list, column.position)};
}

// Copies of host arrays in one allocation, since each allocation takes as long as a large copy.
class Workspace {
 public:
  template <class... Arrays>
  explicit Workspace(Device& device, const Arrays&... arrays)
      : device_(device), bytes_(device, (padded(arrays) + ...)) {}

  // Null for an empty array.
  template <class Item>
  Item* upload(const Array<Item>& array) {
    if (array.empty()) return nullptr;
    auto* copy = reinterpret_cast<Item*>(bytes_.data() + std::exchange(used_, used_ + padded(array)));
    device_.copy(copy, array.data(), std::ssize(array));
    return copy;
  }

 private:
  template <class Item>
  static Count padded(const Array<Item>& array) {
    return round_up<Count>(bytes_of(array), alignof(std::max_align_t));
  }

  Device& device_;
  Buffer<std::byte> bytes_;
  Count used_ = 0;
};

Array<EntryIndex> find_slots(Device& device, const Tree& tree, const Pattern& a, EntryLines lines,
                             bool symmetric, DeviceSlots& slots) {
  const Queue queue = static_cast<CudaDevice&>(device).queue();
  const EntryIndex entries = entry_count(a.index);
  const Array<Whereabouts> rows = find_whereabouts(tree, tree.row_order, a.order());
  const Array<Whereabouts> columns = tree.column_order == tree.row_order
                                         ? Array<Whereabouts>()
                                         : find_whereabouts(tree, tree.column_order, a.order());
  Array<EntryIndex> slot_start(tree.fronts() + 1, 0);
  Workspace workspace(device, rows, columns, tree.first, tree.stages, tree.row_list, tree.column_list,
                      tree.start, slot_start);
  EntryMapper mapper{.rows = workspace.upload(rows),
                     .columns = workspace.upload(columns),
                     .first = workspace.upload(tree.first),
                     .stages = workspace.upload(tree.stages),
                     .row_list = workspace.upload(tree.row_list),
                     .column_list = workspace.upload(tree.column_list),
                     .start = workspace.upload(tree.start),
                     .symmetric = symmetric};
  if (mapper.columns == nullptr) mapper.columns = mapper.rows;
  if (mapper.column_list == nullptr) mapper.column_list = mapper.row_list;
  EntryIndex* const starts = workspace.upload(slot_start);

  launch(queue, shape_for(entries), count_entries_kernel, mapper, lines, entries, starts + 1,
         slots.slots.reserve(device, entries));
  device.download(slot_start.data(), starts, length(slot_start));
  std::partial_sum(slot_start.begin(), slot_start.end(), slot_start.begin());
  device.copy(starts, slot_start.data(), length(slot_start));
  launch(queue, shape_for(entries), place_entries_kernel, mapper, lines, entries, starts, slots.slots.data(),
         slots.places.reserve(device, slot_start.back()));
  device.synchronize();
  return slot_start;
}

}  // namespace

void list_entry_rows(Device& device, const Count* start, Index n, EntryIndex entries, Index* rows) {
  launch(static_cast<CudaDevice&>(device).queue(), shape_for(entries), entry_rows_kernel, start, n, entries,
         rows);
}

FindSlots slot_finder(Device& device) {
  return dynamic_cast<CudaDevice*>(&device) != nullptr ? find_slots : nullptr;
}

}  // namespace arborlu::detail::cuda
