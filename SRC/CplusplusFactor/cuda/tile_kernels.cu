#include "CplusplusFactor/cuda/tile_kernels.h"

#include "CplusplusFactor/cuda/launch.cuh"
#include "CplusplusFactor/lowrank/compress_tile.h"
#include "CplusplusFactor/lowrank/sweep_strip.h"
#include "device/cuda/cuda_device.h"

namespace arborlu::detail::cuda {
namespace {

using lowrank::narrow_side;
using lowrank::wide_side;

template <class T>
__device__ T sum_over_warp(T value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    value += shuffle(value, (thread_index() % warp_size) ^ distance);
  return value;
}

// See lowrank/team.h. A block has as many threads as a panel has rows.
struct OneBlock : Workers {
  __device__ static int lane() { return thread_index() % warp_size; }
  __device__ static int warp() { return thread_index() / warp_size; }

  template <class Term, class Store>
  __device__ static void sums(Index count, Index length, Term term, Store store) {
    for (Index c = warp(); c < count; c += wide_side / warp_size) {
      decltype(term(0, 0)) sum = 0;
#pragma unroll
      for (Index first = 0; first < wide_side; first += warp_size)
        if (first + lane() < length) sum += term(c, first + lane());
      sum = sum_over_warp(sum);
      if (lane() == 0) store(c, sum);
    }
  }

  template <Index Side, Index Width, class T>
  __device__ static void subtract(Index m, Index n, Strided<T> a, const T* x, T* y) {
    if (a.row_step == 1)
      subtract_by_threads<Side, Width>(m, n, global(a.values), static_cast<Index>(a.column_step), x, y);
    else
      subtract_by_warps<Side, Width>(m, n, global(a.values), static_cast<Index>(a.row_step), x, y);
  }

  template <Index Side, Index Width, class T>
  __device__ static void subtract_outer(Index m, Index n, const T* x, const T* y, T* r) {
    constexpr Index batch = 8;
    if (thread_index() >= m) return;
    T own[Width];
#pragma unroll
    for (Index c = 0; c < Width; ++c) own[c] = x[thread_index() + c * Side];
    T* const row = global(r) + thread_index();
    for (Index first = 0; first < n; first += batch) {
      T values[batch];
#pragma unroll
      for (Index j = 0; j < batch; ++j) values[j] = first + j < n ? row[(first + j) * m] : T(0);
#pragma unroll
      for (Index j = 0; j < batch; ++j) {
#pragma unroll
        for (Index c = 0; c < Width; ++c)
          values[j] = minus_product(values[j], own[c], y[first + j + c * Side]);
        if (first + j < n) row[(first + j) * m] = values[j];
      }
    }
  }

  // A warp takes a column, and its lanes take the rows in the order in which they are solved.
  template <Index Side, Index Width, class T>
  __device__ static void substitute(Index n, Strided<T> t, bool is_unit, bool forward, T* y) {
    static_assert(lowrank::short_triangle == warp_size);
    if (warp() >= Width) return;
    const bool is_inside = lane() < n;
    const Index row = forward ? lane() : n - 1 - lane();
    const auto step = static_cast<Index>(forward ? t.column_step : -t.column_step);
    const T* const start =
        global(t.values) + (is_inside ? row * t.row_step + (forward ? 0 : (n - 1) * t.column_step) : 0);
    T entries[warp_size];
#pragma unroll
    for (Index k = 0; k < warp_size; ++k) entries[k] = is_inside && k < lane() ? start[k * step] : T(0);
    const T inverse = is_inside && !is_unit ? T(1) / start[lane() * step] : T(1);
    for (Index c = warp(); c < Width; c += Side / warp_size) {
      T value = is_inside ? y[row + c * Side] : T(0);
#pragma unroll
      for (Index k = 0; k < warp_size - 1; ++k) {
        if (k + 1 >= n) break;
        const T known = shuffle(value * inverse, k);
        if (k < lane()) value = minus_product(value, entries[k], known);
      }
      if (is_inside) y[row + c * Side] = value * inverse;
    }
  }

 private:
  // A is stored by columns, and a thread takes a row.
  template <Index Side, Index Width, class T>
  __device__ static void subtract_by_threads(Index m, Index n, const T* a, Index ld, const T* x, T* y) {
    constexpr Index batch = Width == 1 ? 16 : 8;  // Loads that are in flight together.
    if (thread_index() >= m) return;
    T sums[Width];
#pragma unroll
    for (Index c = 0; c < Width; ++c) sums[c] = y[thread_index() + c * Side];
    for (Index first = 0; first < n; first += batch) {
      T entries[batch];
#pragma unroll
      for (Index k = 0; k < batch; ++k)
        entries[k] = first + k < n ? a[thread_index() + (first + k) * ld] : T(0);
#pragma unroll
      for (Index k = 0; k < batch; ++k)
        if (first + k < n) {
#pragma unroll
          for (Index c = 0; c < Width; ++c)
            sums[c] = minus_product(sums[c], entries[k], x[first + k + c * Side]);
        }
    }
#pragma unroll
    for (Index c = 0; c < Width; ++c) y[thread_index() + c * Side] = sums[c];
  }

  // A is stored by rows, and a warp takes a few of them at a time.
  template <Index Side, Index Width, class T>
  __device__ static void subtract_by_warps(Index m, Index n, const T* a, Index ld, const T* x, T* y) {
    constexpr Index rows = Width == 1 ? 4 : 2, pieces = Side / warp_size;
    for (Index first = warp() * rows; first < m; first += pieces * rows) {
      T entries[pieces][rows], sums[rows][Width] = {};
#pragma unroll
      for (Index p = 0; p < pieces; ++p)
#pragma unroll
        for (Index i = 0; i < rows; ++i) {
          const Index k = p * warp_size + lane();
          entries[p][i] = k < n && first + i < m ? a[(first + i) * ld + k] : T(0);
        }
#pragma unroll
      for (Index p = 0; p < pieces; ++p)
        if (const Index k = p * warp_size + lane(); k < n) {
#pragma unroll
          for (Index c = 0; c < Width; ++c)
#pragma unroll
            for (Index i = 0; i < rows; ++i)
              sums[i][c] = minus_product(sums[i][c], entries[p][i], x[k + c * Side]);
        }
#pragma unroll
      for (Index i = 0; i < rows; ++i)
#pragma unroll
        for (Index c = 0; c < Width; ++c) {
          const T sum = sum_over_warp(sums[i][c]);
          if (lane() == 0 && first + i < m) y[first + i + c * Side] += sum;
        }
    }
  }
};

template <class T>
__global__ void __launch_bounds__(wide_side, 3)
    compress_tiles(const lowrank::Compression<T>* jobs, float tolerance, Index* ranks) {
  __shared__ __align__(16) lowrank::CompressionSpace<T> space;
  const Index rank = lowrank::TileCompressor<OneBlock, T>(jobs[blockIdx.x], space).run(tolerance);
  if (thread_index() == 0) ranks[blockIdx.x] = rank;
}

template <class T>
__global__ void __launch_bounds__(wide_side) copy_tiles(const lowrank::Copy<T>* jobs) {
  const lowrank::Copy<T> job = jobs[blockIdx.x];
  lowrank::copy_tile<OneBlock>(job);
}

template <class T, Index Side, Index Width>
__global__ void __launch_bounds__(Side, 3 * wide_side / Side)
    sweep_strips_of_tiles(const __grid_constant__ lowrank::Step<T> step) {
  __shared__ __align__(16) lowrank::SweepSpace<T, Side, Width> space;
  lowrank::StripSweeper<OneBlock, T, Side, Width>(step, static_cast<Index>(blockIdx.x),
                                                  static_cast<Index>(blockIdx.y) * Width, space)
      .run();
}

template <class T>
class TileKernels final : public lowrank::Kernels<T> {
 public:
  explicit TileKernels(CudaDevice& device) : queue_(device.queue()) {}

  void compress(const lowrank::Compression<T>* jobs, Index count, float tolerance, Index* ranks) override {
    launch(queue_, {blocks(count), wide_side}, compress_tiles<T>, jobs, tolerance, ranks);
  }
  void copy(const lowrank::Copy<T>* jobs, Index count) override {
    launch(queue_, {blocks(count), wide_side}, copy_tiles<T>, jobs);
  }
  void sweep(const lowrank::Step<T>& step) override {
    step.is_narrow ? sweep_with<narrow_side>(step) : sweep_with<wide_side>(step);
  }

 private:
  template <Index Side>
  void sweep_with(const lowrank::Step<T>& step) {
    const Index width = step.sweep.width;
    launch(queue_, {blocks(step.count, divide_up(width, column_group)), Side},
           width == 1 ? sweep_strips_of_tiles<T, Side, 1> : sweep_strips_of_tiles<T, Side, column_group>,
           step);
  }

  Queue queue_;
};

}  // namespace

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels(Device& device) {
  return std::make_unique<TileKernels<T>>(static_cast<CudaDevice&>(device));
}

template std::unique_ptr<lowrank::Kernels<float>> make_tile_kernels(Device&);
template std::unique_ptr<lowrank::Kernels<Complex<float>>> make_tile_kernels(Device&);

}  // namespace arborlu::detail::cuda
