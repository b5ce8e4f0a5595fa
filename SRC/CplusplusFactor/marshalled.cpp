#include "CplusplusFactor/marshalled.h"

#include <numeric>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count block_grain = 1024;

// Dense fronts are factored by single calls, so they need tiles only for their assembly. Tasks name their own
// tiles.
template <class Op, class Tiles>
void count_tiles(TiledOps<Op>& list, const Plan& plan, bool dense_too, Tiles tiles) {
  list.tile_start.assign(plan.blocks.size() * list.per_block + 1, 0);
  if (plan.tuning.has_tasks()) return;
  parallel_for(length(plan.blocks), block_grain, [&](Index k) {
    const Block& block = plan.blocks[k];
    if (!dense_too && plan.tuning.is_dense(plan.fronts[block.front].pivots)) return;
    for (Index part = 0; part < list.per_block; ++part)
      list.tile_start[Count{k} * list.per_block + part + 1] = tiles(block, part);
  });
  std::partial_sum(list.tile_start.begin(), list.tile_start.end(), list.tile_start.begin());
}

template <class T, class Op>
Op* list_tiles(TiledOps<Op>& list, Backend<T>& backend) {
  const Index ops = length(list.tile_start) - 1;
  if (list.tile_start.back() == 0) return list.ops.reserve(backend.device(), ops);
  Mirrors mirror(backend.device());
  backend.marshal(
      ops, ListTiles{mirror(list.tile_start), list.tiles.reserve(backend.device(), list.tile_start.back())});
  backend.device().synchronize();
  return list.ops.reserve(backend.device(), ops);
}

}  // namespace

template <class T>
Marshalled<T>::Marshalled(const Plan& plan) : blocks_(length(plan.blocks)) {
  T unused;  // The functors need an arena's address, but only the operations' sizes are read here.
  const BlockSource<T> source{plan.fronts.data(), plan.blocks.data(), &unused, plan.symmetry};
  const Tuning& tuning = plan.tuning;
  count_tiles(panels, plan, false, [&](const Block& block, Index part) {
    return tile_count(describe_panel(source, block, part), tuning.trsm_rows);
  });
  count_tiles(updates, plan, false, [&](const Block& block, Index part) {
    return tile_count(MarshallSCUFunc_flat<T>{source, nullptr}.describe(block, part), tuning.gemm_tile);
  });
  count_tiles(assemblies, plan, true, [&](const Block& block, Index part) {
    return tile_count(MarshallAssemblyFunc_flat<T>{source, nullptr}.describe(block, part), tuning.gemm_tile);
  });
}

template <class T>
Count Marshalled<T>::bytes() const {
  return blocks_ * Count{sizeof(LuOp<T>)} + panels.bytes() + updates.bytes() + assemblies.bytes() +
         bytes_of(updates.tile_start);
}

template <class T>
void Marshalled<T>::fill(Backend<T>& backend, const BlockSource<T>& source) {
  if (blocks_ == 0) return;
  backend.marshal(blocks_, MarshallLUFunc_flat<T>{source, diagonals.reserve(backend.device(), blocks_)});
  TrsmOp<T>* solves = list_tiles(panels, backend);
  backend.marshal(blocks_, MarshallTRSMLFunc_flat<T>{source, solves});
  backend.marshal(blocks_, MarshallTRSMUFunc_flat<T>{source, solves});
  backend.marshal(blocks_, MarshallSCUFunc_flat<T>{source, list_tiles(updates, backend)});
  if (assemblies.tile_start.back() > 0)
    backend.marshal(blocks_, MarshallAssemblyFunc_flat<T>{source, list_tiles(assemblies, backend)});
}

#define INSTANTIATE(T) template class Marshalled<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
