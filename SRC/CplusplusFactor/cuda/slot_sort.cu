// A counting sort of each unfused front's slots by tile. The order within a tile, and of the tiles, depends
// on the threads' timing. No result does, because each slot goes to a place of its own.
#include "CplusplusFactor/cuda/launch.cuh"
#include "CplusplusFactor/cuda/spots.h"
#include "plan/tasks.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;

__device__ Count item_index() { return Count{blockIdx.x} * threads + threadIdx.x; }

__device__ Spot spot_of(Index row, Index column) {
  return {0, 0, static_cast<std::uint8_t>(row), static_cast<std::uint8_t>(column)};
}

// This is all that a fused front needs.
__global__ void keep_slots_kernel(SlotSort sort) {
  const Count slot = item_index();
  if (slot >= sort.slot_count) return;
  sort.spots[slot] = spot_of(sort.places[slot].row, sort.places[slot].column);
  sort.moved[slot] = static_cast<EntryIndex>(slot);
}

__device__ Index strip_of(const Index* starts, Index strips, Index line) {
  Index strip = 0;
  for (; strips > 1; strips -= strips / 2) strip += starts[strip + strips / 2] <= line ? strips / 2 : 0;
  return strip;
}

// Advances the end of each slot's tile. The first pass counts, and the second moves the slots.
__global__ void deal_slots_kernel(SlotSort sort, bool moves) {
  const TiledFront f = sort.fronts[blockIdx.x];
  const Index* const starts = sort.strip_starts + f.first_strip;
  for (Count slot = f.slots.begin + Count{blockIdx.y} * threads + threadIdx.x; slot < f.slots.end;
       slot += Count{gridDim.y} * threads) {
    const auto [row, column] = sort.places[slot];
    const Index i = strip_of(starts, f.strips, row), j = strip_of(starts, f.strips, column);
    const EntryIndex next = atomicAdd(&sort.tile_slots[f.tile(i, j)].end, 1U);
    if (!moves) continue;
    sort.moved[slot] = next;
    sort.spots[next] = spot_of(row - starts[i], column - starts[j]);
  }
}

// Turns each tile's count into an empty range with that much room after it.
__global__ void make_room_kernel(SlotSort sort) {
  __shared__ EntryIndex taken;
  const TiledFront f = sort.fronts[blockIdx.x];
  if (threadIdx.x == 0) taken = f.slots.begin;
  __syncthreads();
  for (Index t = thread_index(); t < f.tiles(); t += threads) {
    EntryRange& slots = sort.tile_slots[f.first_tile + t];
    slots.begin = slots.end = atomicAdd(&taken, slots.end);
  }
}

__global__ void name_entries_kernel(SlotSort sort) {
  if (const Count e = item_index(); e < sort.entries && sort.slots[e] != no_entry)
    sort.spots[sort.moved[sort.slots[e]]].entry = static_cast<EntryIndex>(e);
}

// The scale factors are normal powers of two.
__global__ void scale_spots_kernel(Spot* spots, EntryIndex count, EntryLines lines, const double* row_scale,
                                   const double* column_scale) {
  const Count slot = item_index();
  if (slot >= count) return;
  const auto exponent = [](double scale) { return (__double2hiint(scale) >> 20) - 1023; };
  Spot spot = spots[slot];
  spot.exponent = static_cast<std::int16_t>(exponent(row_scale[lines.rows[spot.entry]]) +
                                            exponent(column_scale[lines.columns[spot.entry]]));
  spots[slot] = spot;
}

Shape shape_for(Count items) { return {blocks(divide_up<Count>(items, threads)), threads}; }

}  // namespace

void sort_slots(Queue queue, const SlotSort& sort) {
  launch(queue, shape_for(sort.slot_count), keep_slots_kernel, sort);
  if (sort.front_count > 0) {
    constexpr Count slots_of_a_block = 32 * threads, most_blocks = 1024;
    const Shape by_front{
        blocks(sort.front_count, std::min(divide_up<Count>(sort.most_slots, slots_of_a_block), most_blocks)),
        threads};
    launch(queue, by_front, deal_slots_kernel, sort, false);
    launch(queue, {blocks(sort.front_count), threads}, make_room_kernel, sort);
    launch(queue, by_front, deal_slots_kernel, sort, true);
  }
  launch(queue, shape_for(sort.entries), name_entries_kernel, sort);
}

void scale_spots(Queue queue, Spot* spots, EntryIndex count, EntryLines lines, const double* row_scale,
                 const double* column_scale) {
  launch(queue, shape_for(count), scale_spots_kernel, spots, count, lines, row_scale, column_scale);
}

}  // namespace arborlu::detail::cuda
