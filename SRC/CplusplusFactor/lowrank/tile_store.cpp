#include "CplusplusFactor/lowrank/tile_store.h"

#include <bit>

namespace arborlu::detail::lowrank {
namespace {

// A slab, and the work of a batch, each take this share of what dense tiles would.
constexpr Count share = 64;
constexpr Count least_slab = 1 << 20, largest_slab = 1 << 26;  // In scalars.
constexpr Index most_pending = 1 << 15;                        // Their descriptions take a few megabytes.
constexpr Count least_jobs = 32;                               // Enough to even out a few threads' loads.

}  // namespace

template <class T>
TileStore<T>::TileStore(Device& device, std::unique_ptr<Kernels<T>> kernels, const Plan& plan,
                        double tolerance, Index tile_size)
    : device_(device),
      kernels_(std::move(kernels)),
      plan_(plan),
      tolerance_(static_cast<float>(tolerance)),
      widest_(widest_side(tile_size)) {
  cut(choose_sides(*plan.tree, widest_));
}

// A thin tile saves too little to repay the search.
template <class T>
bool TileStore<T>::is_worth_compressing(const StoredTile<T>& tile) const {
  return !tile.is_diagonal && std::min(tile.rows, tile.columns) >= std::max(widest_ / 8, 2);
}

template <class T>
void TileStore<T>::cut(Array<Index> sides) {
  const Tiling& tiling = laid_out_.emplace(device_, plan_, std::move(sides)).tiling;
  tiles_.resize(tiling.tiles);
  device_tiles_.reserve(device_, tiling.tiles);
  dense_size_ = least_size_ = 0;
  Count largest_job = 0;
  for (Index f = 0; f < length(plan_.fronts); ++f) {
    const Cut& cut = tiling.cuts[f];
    const auto height = [&](Index strip) {
      return static_cast<std::int16_t>(cut.rows(plan_.fronts[f], strip).size());
    };
    for_each_tile(cut, plan_.symmetry, [&](Index i, Index k, bool upper) {
      const StoredTile<T>& tile =
          tiles_[cut.tile(i, k, upper)] = {nullptr, height(i), height(k), none, i == k};
      dense_size_ += tile.scalars();
      if (is_worth_compressing(tile))
        largest_job = std::max<Count>(
            largest_job, Compression<T>{{}, tile.rows, tile.columns, nullptr, upper, nullptr}.work_size());
      else
        least_size_ += tile.scalars();
    });
  }
  list_bytes_ = count_list_bytes();
  const Count jobs = std::max(least_jobs, Count{2} * plan_.tuning.workers);
  work_size_ = std::clamp(dense_size_ / share, largest_job, jobs * largest_job);
  slab_size_ = std::min(std::clamp(dense_size_ / share, least_slab, largest_slab), dense_size_);
  // The last slab may be nearly empty, and each of the others may be left with room for nearly a tile.
  const Count unused = slab_size_ + dense_size_ / (least_slab / (wide_side * wide_side) - 1);
  made_ = {.factor_bytes = dense_size_ * Count{sizeof(T)},
           .pending_bytes = (dense_size_ - least_size_ + unused) * Count{sizeof(T)}};
  device_.synchronize();
}

// A batch has tiles of one level only, and its lists have room for up to twice what they hold. A compressed
// tile is stored by two copies, and any other by one.
template <class T>
Count TileStore<T>::count_list_bytes() const {
  Count most_jobs = 0, most_tiles = 0;
  for (const auto& level : plan_.schedule.levels) {
    Count jobs = 0, tiles = 0;
    for (auto [f, end] = level.fronts; f < end; ++f) {
      const Cut& cut = laid_out_->tiling.cuts[f];
      for_each_tile(cut, plan_.symmetry, [&](Index i, Index k, bool upper) {
        jobs += is_worth_compressing(tiles_[cut.tile(i, k, upper)]) ? 1 : 0;
        ++tiles;
      });
    }
    most_jobs = std::clamp<Count>(jobs, most_jobs, most_pending);
    most_tiles = std::clamp<Count>(tiles, most_tiles, most_pending);
  }
  return 2 * (most_jobs * Count{sizeof(Compression<T>) + sizeof(Index) + sizeof(Copy<T>)} +
              most_tiles * Count{sizeof(Copy<T>)});
}

template <class T>
Count TileStore<T>::bytes_to_take() const {
  return (std::max<Count>(least_size_ - held_size_, 0) + work_size_) * Count{sizeof(T)} + list_bytes_;
}

template <class T>
void TileStore<T>::describe(FactorCounts& counts) const {
  counts.saved_bytes = counts.factor_bytes - made_.factor_bytes;
  counts.factor_bytes = made_.factor_bytes;
  counts.pending_bytes = made_.pending_bytes;
  counts.low_rank_tiles = made_.low_rank_tiles;
  counts.rank_sum = made_.rank_sum;
  counts.largest_rank = made_.largest_rank;
}

template <class T>
T* TileStore<T>::place(Count scalars) {
  if (scalars == 0) return nullptr;
  for (; slab_ < length(slabs_) && slab_used_ + scalars > slabs_[slab_].size(); ++slab_) slab_used_ = 0;
  if (slab_ == length(slabs_))
    held_size_ += slabs_.emplace_back(device_, std::max(slab_size_, scalars)).size();
  return slabs_[slab_].data() + std::exchange(slab_used_, slab_used_ + scalars);
}

template <class T>
void TileStore<T>::take(const FrontView<T>& view, Index level) {
  if (level == 0) {
    slab_ = 0;
    slab_used_ = 0;
    batch_ = {};
    batch_.work.reserve(device_, work_size_);
  }
  for (auto [f, end] = plan_.schedule.levels[level].fronts; f < end; ++f)
    for_each_tile(laid_out_->tiling.cuts[f], plan_.symmetry,
                  [&, f = f](Index i, Index k, bool upper) { add_tile(view, f, i, k, upper); });
  store_batch();
  if (level + 1 < length(plan_.schedule.levels)) return;
  batch_ = {};
  publish();
}

template <class T>
void TileStore<T>::add_tile(const FrontView<T>& view, Index f, Index i, Index k, bool upper) {
  const Front& front = plan_.fronts[f];
  const Cut& cut = laid_out_->tiling.cuts[f];
  const Range rows = cut.rows(front, i), columns = cut.rows(front, k);
  Sweep<T> factor{};
  factor.arena = view.arena;
  factor.upper = upper;
  const Strided<T> from = i < cut.pivot_strips
                              ? factor.triangle(front).from(rows.begin, columns.begin)
                              : factor.panel(front).from(rows.begin - front.pivots, columns.begin);
  const Count number = cut.tile(i, k, upper);
  const bool compresses = is_worth_compressing(tiles_[number]);
  Compression<T> job{from,  rows.size(), columns.size(), view.pivoting.diagonal + front.first + columns.begin,
                     upper, nullptr};
  if (length(batch_.pending) == most_pending ||
      (compresses && batch_.work_size + job.work_size() > work_size_))
    store_batch();
  batch_.pending.push_back({number,
                            {from, nullptr, job.rows, job.columns, i == k && is_symmetric(plan_.symmetry)},
                            compresses ? length(batch_.jobs) : none});
  if (!compresses) return;
  job.work = batch_.work.data() + std::exchange(batch_.work_size, batch_.work_size + job.work_size());
  batch_.jobs.push_back(job);
}

template <class T>
void TileStore<T>::store_batch() {
  const Index count = length(batch_.jobs);
  Array<Index> ranks(count);
  if (count > 0) {
    const auto room = static_cast<Count>(std::bit_ceil(batch_.jobs.size()));  // So that it seldom grows.
    device_.copy(batch_.device_jobs.reserve(device_, room), batch_.jobs.data(), count);
    kernels_->compress(batch_.device_jobs.data(), count, tolerance_, batch_.ranks.reserve(device_, room));
    device_.download(ranks.data(), batch_.ranks.data(), count);
  }
  Array<Copy<T>> copies;
  for (auto& [number, whole, job] : batch_.pending) {
    StoredTile<T>& tile = tiles_[number];
    tile.rank = static_cast<std::int16_t>(job == none ? none : ranks[job]);
    whole.to = tile.values = place(tile.scalars());
    if (tile.rank == none) copies.push_back(whole);
    if (tile.rank <= 0) continue;
    copies.push_back({{batch_.jobs[job].x(), 1, tile.rows}, tile.values, tile.rows, tile.rank});
    copies.push_back({{batch_.jobs[job].y(), 1, tile.columns},
                      tile.values + tile.rows * tile.rank,
                      tile.columns,
                      tile.rank});
  }
  run_copies(copies, batch_.copies);
  batch_.pending.clear();
  batch_.jobs.clear();
  batch_.work_size = 0;
}

template <class T>
void TileStore<T>::run_copies(const Array<Copy<T>>& copies, Buffer<Copy<T>>& on_device) {
  if (copies.empty()) return;
  device_.copy(on_device.reserve(device_, std::bit_ceil(copies.size())), copies.data(), length(copies));
  kernels_->copy(on_device.data(), length(copies));
  device_.synchronize();
}

template <class T>
void TileStore<T>::publish() {
  made_ = {};
  for (const StoredTile<T>& tile : tiles_) {
    made_.factor_bytes += tile.scalars() * Count{sizeof(T)};
    if (tile.rank == none) continue;
    ++made_.low_rank_tiles;
    made_.rank_sum += tile.rank;
    made_.largest_rank = std::max<Count>(made_.largest_rank, tile.rank);
  }
  device_.download(device_tiles_.data(), tiles_.data(), length(tiles_));
}

template <class T>
void TileStore<T>::run(const Sweep<T>& sweep, Index level, bool forward) {
  const Tiling::Launches& stages = forward ? laid_out_->tiling.forward : laid_out_->tiling.backward;
  const auto stage = stages.find(level);
  if (stage == stages.end()) return;
  for (const auto& [tasks, is_narrow] : stage->second)
    kernels_->sweep({sweep, laid_out_->cuts, device_tiles_.data(), laid_out_->tasks + tasks.begin,
                     tasks.size(), is_narrow, forward});
}

template <class T>
Array<T> TileStore<T>::read(Range tiles) {
  const auto chosen = this->tiles().subspan(tiles.begin, tiles.size());
  Count size = 0;
  for (const StoredTile<T>& tile : chosen) size += tile.scalars();
  const Buffer<T> gathered(device_, size);
  Array<Copy<T>> copies;
  for (T* next = gathered.data(); const StoredTile<T>& tile : chosen)
    copies.push_back({{tile.values, 1, 0}, std::exchange(next, next + tile.scalars()), tile.scalars(), 1});
  Buffer<Copy<T>> on_device;
  run_copies(copies, on_device);
  Array<T> scalars(size);
  device_.download(scalars.data(), gathered.data(), size);
  return scalars;
}

// Tiles that follow each other in a slab are copied together.
template <class T>
bool TileStore<T>::write(Index first, std::span<const std::int16_t> ranks, std::span<const T> scalars) {
  if (std::ssize(ranks) > length(tiles_) - first) return false;
  const auto chosen = std::span(tiles_).subspan(first, ranks.size());
  Count size = 0;
  for (Index t = 0; StoredTile<T> & tile : chosen) {
    tile.rank = ranks[t++];
    if (none > tile.rank || tile.rank > (tile.is_diagonal ? none : std::min(tile.rows, tile.columns)))
      return false;
    size += tile.scalars();
  }
  if (std::exchange(size, 0) != std::ssize(scalars)) return false;
  T* start = nullptr;
  const auto flush = [&] {
    if (size > 0) device_.download(start, scalars.data(), size);
    scalars = scalars.subspan(std::exchange(size, 0));
  };
  for (StoredTile<T>& tile : chosen) {
    tile.values = place(tile.scalars());
    if (tile.scalars() == 0) continue;
    if (slab_used_ == tile.scalars()) flush();
    if (size == 0) start = tile.values;
    size += tile.scalars();
  }
  flush();
  return true;
}

template class TileStore<float>;
template class TileStore<Complex<float>>;

}  // namespace arborlu::detail::lowrank
