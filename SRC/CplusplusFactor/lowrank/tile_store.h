// Compressed factors in a device's memory. T has single precision.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "CplusplusFactor/lowrank/tiling.h"

namespace arborlu::detail::lowrank {

template <class T>
class TileStore final : public CompressedFactors<T> {
 public:
  // The tolerance bounds the Frobenius norm of each tile's error. See widest_side for the tile size.
  TileStore(Device& device, std::unique_ptr<Kernels<T>> kernels, const Plan& plan, double tolerance,
            Index tile_size);

  Count bytes_to_take() const override;
  void take(const FrontView<T>& view, Index level) override;
  void describe(FactorCounts& counts) const override;

  // Each stage is swept as a whole, by the call for its first level.
  void forward(const Sweep<T>& sweep, Index level) override { run(sweep, level, true); }
  void backward(const Sweep<T>& sweep, Index level) override { run(sweep, level, false); }

  // For saving. The scalars of consecutive tiles are in host memory, with no gaps.
  const Array<Index>& sides() const { return laid_out_->tiling.sides; }
  std::span<const StoredTile<T>> tiles() const { return tiles_; }
  Array<T> read(Range tiles);

  // For loading, before any solve: cut the fronts, write all the tiles in order, and publish them. Writing
  // returns false if the ranks do not fit the tiles and the scalars.
  void cut(Array<Index> sides);
  bool write(Index first, std::span<const std::int16_t> ranks, std::span<const T> scalars);
  void publish();

 private:
  struct LaidOut {
    LaidOut(Device& device, const Plan& plan, Array<Index> sides)
        : tiling(plan, std::move(sides)), mirror(device) {}

    Tiling tiling;
    Mirrors mirror;
    const Cut* cuts = mirror(tiling.cuts);
    const Task* tasks = mirror(tiling.tasks);
  };

  // Tiles of one level that are compressed together, with the memory for that.
  struct Batch {
    struct Pending {
      Count tile;
      Copy<T> whole;
      Index job;  // none if it stays dense
    };
    std::vector<Pending> pending;
    Array<Compression<T>> jobs;
    Count work_size = 0;

    Buffer<T> work;
    Buffer<Compression<T>> device_jobs;
    Buffer<Index> ranks;
    Buffer<Copy<T>> copies;
  };

  bool is_worth_compressing(const StoredTile<T>& tile) const;
  Count count_list_bytes() const;
  void add_tile(const FrontView<T>& view, Index front, Index i, Index k, bool upper);
  void store_batch();
  void run_copies(const Array<Copy<T>>& copies, Buffer<Copy<T>>& on_device);
  T* place(Count scalars);
  void run(const Sweep<T>& sweep, Index level, bool forward);

  Device& device_;
  std::unique_ptr<Kernels<T>> kernels_;
  const Plan& plan_;
  float tolerance_;
  Index widest_;
  std::optional<LaidOut> laid_out_;
  Array<StoredTile<T>> tiles_;
  Buffer<StoredTile<T>> device_tiles_;
  Count dense_size_ = 0, least_size_ = 0, work_size_ = 0;  // In scalars.
  FactorCounts made_{};                                    // Of the tiles that were published last.
  Count list_bytes_ = 0;
  Batch batch_;

  // Ranks are not known in advance, so the tiles fill slabs, which later factorizations fill again.
  std::vector<Buffer<T>> slabs_;
  Index slab_ = 0;
  Count slab_size_ = 0, slab_used_ = 0, held_size_ = 0;
};

}  // namespace arborlu::detail::lowrank
