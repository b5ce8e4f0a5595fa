#include "saved/tiles.h"

#include "CplusplusFactor/lowrank/tile_store.h"
#include "base/progress.h"

namespace arborlu::detail::saved {
namespace {

constexpr Count section_scalars = 1 << 20;  // A section ends once it has this many.

template <class T>
lowrank::TileStore<T>& store_of(const StoredFactors<T>& stored) {
  return static_cast<lowrank::TileStore<T>&>(*stored.compressed);
}

// D's diagonal and subdiagonal on the device, with their lengths.
template <class T>
std::array<std::pair<T*, Index>, 2> pivot_arrays(const StoredFactors<T>& stored) {
  const Tree& tree = *stored.plan.tree;
  return {{{stored.view.pivoting.diagonal, tree.eliminated()},
           {stored.view.pivoting.subdiagonal, length(tree.kinds)}}};
}

}  // namespace

template <class T>
void write_tiles(Writer& writer, const StoredFactors<T>& stored) {
  lowrank::TileStore<T>& store = store_of(stored);
  std::vector<Array<T>> pivots;
  writer.begin("CUTS");
  writer.array(store.sides());
  for (const auto& [values, count] : pivot_arrays(stored)) {
    stored.backend.device().download(pivots.emplace_back(count).data(), values, count);
    writer.array(pivots.back());
  }
  writer.end();
  const auto tiles = store.tiles();
  for (Index begin = 0, end = 0; begin < length(tiles); begin = end) {
    Array<std::int16_t> ranks;
    Count size = 0;
    for (; end < length(tiles) && size < section_scalars; size += tiles[end++].scalars())
      ranks.push_back(tiles[end].rank);
    const Array<T> scalars = writer.only_counts() ? Array<T>() : store.read({begin, end});
    writer.begin("TILE");
    writer.array(ranks);
    writer.array(scalars.data(), size);
    writer.end();
  }
}

template <class T>
void read_tiles(Reader& reader, const StoredFactors<T>& stored) {
  lowrank::TileStore<T>& store = store_of(stored);
  const Tree& tree = *stored.plan.tree;
  reader.begin("CUTS");
  Array<Index> sides = reader.array<Index>();
  require(length(sides) == tree.fronts() &&
              std::ranges::all_of(sides, [](Index side) { return side > 0 && side <= lowrank::wide_side; }),
          "the tiles do not fit their tree");
  require(lowrank::count_tiles(tree, stored.plan.symmetry, sides) <=
              reader.remaining() / Count{sizeof(std::int16_t)},
          "it is too short for its factors");
  if (sides != store.sides()) store.cut(std::move(sides));
  for (const auto& [values, count] : pivot_arrays(stored)) {
    const Array<T> pivots = reader.array<T>();
    require(length(pivots) == count, "the pivots do not fit their tree");
    stored.backend.device().download(values, pivots.data(), count);
  }
  for (Index first = 0; first < length(store.tiles());) {
    reader.begin("TILE");
    const Array<std::int16_t> ranks = reader.array<std::int16_t>();
    require(store.write(first, ranks, reader.array<T>()), "the ranks do not fit their tiles");
    first += length(ranks);
    advance_by(0);
  }
  store.publish();
}

template void write_tiles(Writer&, const StoredFactors<float>&);
template void write_tiles(Writer&, const StoredFactors<Complex<float>>&);
template void read_tiles(Reader&, const StoredFactors<float>&);
template void read_tiles(Reader&, const StoredFactors<Complex<float>>&);

}  // namespace arborlu::detail::saved
