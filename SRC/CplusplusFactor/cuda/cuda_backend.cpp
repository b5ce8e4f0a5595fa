#include "CplusplusFactor/cuda/cuda_backend.h"

#include <optional>

#include "CplusplusFactor/cuda/libraries.h"
#include "CplusplusFactor/cuda/shared_sweeps.h"
#include "CplusplusFactor/cuda/spots.h"
#include "CplusplusFactor/cuda/sweeper.h"
#include "plan/tasks.h"

namespace arborlu::detail::cuda {
namespace {

// cuBLAS gets the products with at least this inner dimension and this many tiles. The others are bound by
// memory or latency, so our kernel is as fast.
constexpr Index library_depth = 256, library_tiles = 256;

template <class T>
Tuning gpu_tuning(const CudaDevice& device) {
  Tuning tuning;
  tuning.fused_sizes.assign(fused_sizes.begin(), fused_sizes.begin() + fused_classes<T>);
  tuning.block = tile_side;
  tuning.dense_pivots = 6144;  // Tasks factor a smaller front sooner than cuSOLVER and cuBLAS do.
  tuning.wide_pivots = tuning.dense_pivots;
  tuning.dense_block = 1024;
  tuning.gemm_tile = {tile_side, tile_side};
  tuning.trsm_rows = tile_side;
  tuning.workers = device.multiprocessors() * resident_tiles<T>;
  tuning.warp_front = warp_front;
  tuning.band_fronts = 2 * warps_in_task * tuning.workers;
  tuning.band_slack = 0.1;
  tuning.band_floor = 1 << 20;
  tuning.chains_jobs = device.overlaps();
  tuning.search_whole = 96;
  return tuning;
}

template <class T>
class CudaBackend final : public Backend<T> {
 public:
  CudaBackend(CudaDevice& device, Index tile)
      : Backend<T>(device, shrunk(gpu_tuning<T>(device), tile)), gpu_(device), shrunk_(tile != 0) {}

  void marshal(Index count, const Marshaller<T>& functor) override {
    run_marshaller<T>(gpu_.queue(), count, functor);
  }
  void for_each(Count rows, Index columns, const VectorFunctor<T>& functor) override {
    run_vector_functor<T>(gpu_.queue(), rows, columns, functor);
  }
  void for_rows(Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima) override {
    run_row_functor(gpu_.queue(), rows, columns, functor, maxima);
  }
  void for_teams(Index tasks, Index rows, const TeamFunctor<T>& functor) override {
    if (const auto* tile = std::get_if<SubstituteInTile<T>>(&functor)) return substitute(gpu_.queue(), *tile);
    run_teams<T>(gpu_.queue(), tasks, rows, functor);
  }

  void factor_fused(const FrontView<T>& view, const Batch& batch) override {
    cuda::factor_fused(gpu_.queue(), view, batch);
  }

  void sort_slots(const SlotSort& sort) override { cuda::sort_slots(gpu_.queue(), sort); }
  void scale_spots(Spot* spots, EntryIndex count, const FillSlots<T>& scaling) override {
    cuda::scale_spots(gpu_.queue(), spots, count, {scaling.rows, scaling.columns}, scaling.row_scale,
                      scaling.column_scale);
  }
  void run_tasks(const FrontView<T>& view, const TaskView<T>& list) override {
    cuda::run_tasks(gpu_.queue(), view, list, tf32_);
  }

  void factor_diagonals(const FrontView<T>& view, const LuOp<T>* ops, Index count) override {
    factor_tiles(gpu_.queue(), view.pivoting, ops, count, {});
  }
  void solve_panels(const FrontView<T>& view, TileList<TrsmOp<T>> list) override {
    solve_tiles(gpu_.queue(), view.pivoting, list, {});
  }
  void update(const FrontView<T>& /*view*/, TileList<GemmOp<T>> list) override {
    multiply_tiles<T>(gpu_.queue(), list, {});
  }

  void allow_tf32() { tf32_ = true; }
  void prepare_dense() override {
    if (!libraries_) libraries_.emplace(gpu_, this->tuning().dense_block, tf32_);
  }

  void factor_diagonal(const FrontView<T>& view, const LuOp<T>& op) override {
    if (op.n > this->tuning().block) return libraries_->factor(view.pivoting, op);
    factor_tiles<T>(gpu_.queue(), view.pivoting, nullptr, op.n > 0 ? 1 : 0, op);
  }

  // A wide triangle is halved around a product. A wide Cholesky block has its U above the diagonal.
  void solve_panel(const FrontView<T>& view, const TrsmOp<T>& op) override {
    if (op.n <= tile_side || op.rows == 0)
      return solve_tiles<T>(gpu_.queue(), view.pivoting, {nullptr, nullptr, tile_count(op, tile_side)}, op);
    TrsmOp<T> first = op, second = op;
    first.n = round_up(divide_up(op.n, 2), tile_side);
    second.n -= first.n;
    second.position += first.n;
    second.x += op.x_transposed ? first.n : Count{first.n} * op.x_ld;
    if (op.w != nullptr) second.w += Count{first.n} * op.x_ld;
    second.block += Count{first.n} * (op.block_ld + 1);
    const bool by_lower = op.triangle == Triangle::lower;
    const T* corner = op.block + (by_lower ? first.n : Count{first.n} * op.block_ld);
    solve_panel(view, first);
    update(view, op.x_transposed ? GemmOp<T>{second.x,
                                             corner,
                                             op.x,
                                             second.n,
                                             op.rows,
                                             first.n,
                                             op.x_ld,
                                             op.block_ld,
                                             op.x_ld,
                                             true,
                                             false,
                                             {}}
                                 : GemmOp<T>{second.x,
                                             op.x,
                                             corner,
                                             op.rows,
                                             second.n,
                                             first.n,
                                             op.x_ld,
                                             op.x_ld,
                                             op.block_ld,
                                             !by_lower,
                                             false,
                                             {}});
    solve_panel(view, second);
  }

  void update(const FrontView<T>& /*view*/, const GemmOp<T>& op) override {
    const TileList<GemmOp<T>> tiles{nullptr, nullptr, tile_count(op, {tile_side, tile_side})};
    if (tiles.count == 0 || op.k == 0) return;
    if (is_narrow(op)) return multiply_narrow(gpu_.queue(), op);
    const bool large = op.k >= library_depth && tiles.count >= library_tiles;
    if (!large && !shrunk_) return multiply_tiles(gpu_.queue(), tiles, op);
    libraries_->multiply(op);
  }

  std::unique_ptr<Sweeper<T>> make_sweeper(const Plan& plan) override {
    return cuda::make_sweeper<T>(gpu_, plan);
  }

 private:
  CudaDevice& gpu_;
  bool shrunk_, tf32_ = false;
  std::optional<Libraries<T>> libraries_;
};

}  // namespace

void load_libraries() { vendor_symbol("cusolverDnCreate"); }

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, Index tile) {
  return std::make_unique<CudaBackend<T>>(static_cast<CudaDevice&>(device), tile);
}

template <class T>
void allow_tf32(Backend<T>& backend) {
  static_cast<CudaBackend<T>&>(backend).allow_tf32();
}

#define INSTANTIATE(T)                   \
  template void allow_tf32(Backend<T>&); \
  template std::unique_ptr<Backend<T>> make_backend<T>(Device&, Index);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
