#include "CplusplusFactor/adapters/engines.h"

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/cpu/tile_kernels.h"
#include "CplusplusFactor/cuda/cuda_backend.h"
#include "CplusplusFactor/cuda/entries.h"
#include "CplusplusFactor/cuda/tile_kernels.h"
#include "CplusplusFactor/grid/grid_engine.h"
#include "CplusplusFactor/grid/tree_share.h"
#include "CplusplusFactor/lowrank/tile_store.h"
#include "device/device_scope.h"

namespace arborlu::detail {
namespace {

// Only the pivot order of a search is kept, so one that the GPU cannot hold may run anywhere.
template <class T>
class HostSearches final : public Engine<T> {
 public:
  HostSearches(std::unique_ptr<Engine<T>> engine, Device& gpu, Grid& grid, Index tile)
      : engine_(std::move(engine)), gpu_(gpu), grid_(grid), tile_(tile) {}

  std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a, EntryLines lines,
                                         Symmetry symmetry) override {
    return engine_->plan(std::move(tree), a, lines, symmetry);
  }

  std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern, const ScaledMatrix<T>& a,
                                     const SearchRequest& request) override {
    try {
      std::optional<SearchResult> found;
      grid_.ranks.together([&] { found = engine_->search(tree, pattern, a, request); });
      return found;
    } catch (const Error& error) {
      if (error.status() != ARBORLU_OUT_OF_MEMORY) throw;
    }
    const Array<T> values = fetch(a.values, a.entries);
    const Array<Index> rows = fetch(a.rows, a.entries), columns = fetch(a.columns, a.entries);
    const Array<double> row_scale = fetch(a.row_scale, pattern.order());
    const Array<double> column_scale = fetch(a.column_scale, columns_of(tree, pattern));
    const std::unique_ptr<Device> host = cpu::make_device();
    const DeviceScope scope(*host, nullptr);
    const auto backend = cpu::make_backend<T>(*host, tile_);
    return make_engine(*backend, grid_, tile_)
        ->search(
            tree, pattern,
            {values.data(), rows.data(), columns.data(), a.entries, row_scale.data(), column_scale.data()},
            request);
  }

 private:
  template <class Item>
  Array<Item> fetch(const Item* items, Count count) const {
    Array<Item> copy(count);
    gpu_.download(copy.data(), items, count);
    return copy;
  }

  std::unique_ptr<Engine<T>> engine_;
  Device& gpu_;
  Grid& grid_;
  Index tile_;
};

template <class T>
Compressor<T> make_compressor([[maybe_unused]] Device& device, [[maybe_unused]] Index tile,
                              [[maybe_unused]] double tolerance) {
  if constexpr (is_single<T>)
    if (tolerance > 0)
      return [&device, tile, tolerance](const Plan& plan) {
        return std::make_shared<lowrank::TileStore<T>>(
            device, device.is_gpu() ? cuda::make_tile_kernels<T>(device) : cpu::make_tile_kernels<T>(), plan,
            tolerance, tile);
      };
  return {};
}

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, Index tile) {
  return (device.is_gpu() ? cuda::make_backend<T> : cpu::make_backend<T>)(device, tile);
}

template <class T>
std::unique_ptr<Engine<T>> make_engine(Backend<T>& backend, Grid& grid, Index tile, double compression) {
  const Compressor<T> compressor = make_compressor<T>(backend.device(), tile, compression);
  const FindSlots find_slots = cuda::slot_finder(backend.device());
  auto engine = grid.ranks.size() == 1 ? make_local_engine(backend, find_slots, compressor)
                                       : make_grid_engine(backend, grid, tile, compressor);
  if (!backend.device().is_gpu()) return engine;
  return std::make_unique<HostSearches<T>>(std::move(engine), backend.device(), grid, tile);
}

ARBORLU_INSTANTIATE(make_backend);
ARBORLU_INSTANTIATE(make_engine);

}  // namespace arborlu::detail
