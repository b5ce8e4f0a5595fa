#include "CplusplusFactor/cuda/exchange.h"

#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256, share = 8;  // Each thread moves this many entries.

// A block takes `Width` columns, which are all that there are, of as many rows as make up its share. Lanes go
// down the caller's columns, and along the rows of the work array.
template <class T, int Width>
__global__ void __launch_bounds__(threads)
    exchange_kernel(const __grid_constant__ Exchange<T> e, Count rows) {
  constexpr int height = threads * share / Width;
  __shared__ T tile[height][Width + 1];
  __shared__ Index positions[height];
  take_turn();
  const int row = thread_index() % height, first_column = thread_index() / height;
  const Count i = Count{blockIdx.x} * height + row;
  const Index position = i < rows ? e.position[i] : none;
  const double factor = i < rows ? e.scale[i] : 0;
  const auto convert = [&](T x) { return T(Wide<T>(conjugate_if(e.conjugated, x)) * factor); };
  const auto for_outside = [&](auto visit) {
#pragma unroll
    for (int n = 0, c = first_column; n < share; ++n, c += threads / height)
      visit(n, tile[row][c], i < rows && c < e.columns ? &e.outside(static_cast<Index>(i), c) : nullptr);
  };
  const auto for_inside = [&](auto visit) {
    const int c = thread_index() % Width;
#pragma unroll
    for (int n = 0, r = thread_index() / Width; n < share; ++n, r += threads / Width)
      visit(n, tile[r][c],
            positions[r] != none && c < e.width ? e.work + Count{positions[r]} * e.width + c : nullptr);
  };
  T values[share];
  const auto load = [&](int n, T& /*entry*/, const T* from) { values[n] = from != nullptr ? *from : T(0); };
  if (e.inward) {
    for_outside(load);
    if (first_column == 0) positions[row] = position;
    for_outside([&](int n, T& entry, const T* /*from*/) { entry = convert(values[n]); });
    __syncthreads();
    for_inside([](int /*n*/, const T& entry, T* to) {
      if (to != nullptr) *to = entry;
    });
  } else {
    if (first_column == 0) positions[row] = position;
    __syncthreads();
    for_inside(load);
    for_inside([&](int n, T& entry, const T* /*from*/) { entry = values[n]; });
    __syncthreads();
    for_outside([&](int /*n*/, const T& entry, T* to) {
      if (to != nullptr && position != none) *to = convert(entry);
    });
  }
}

template <class T, int Width>
void exchange_up_to(Queue queue, Count rows, const Exchange<T>& exchange) {
  if constexpr (Width < most_columns)
    if (exchange.width > Width) return exchange_up_to<T, 2 * Width>(queue, rows, exchange);
  launch(queue, {blocks(divide_up<Count>(rows, threads * share / Width)), threads, 0, Start::early},
         exchange_kernel<T, Width>, exchange, rows);
}

}  // namespace

template <class T>
void exchange_columns(Queue queue, Count rows, const Exchange<T>& exchange) {
  exchange_up_to<T, column_group>(queue, rows, exchange);
}

ARBORLU_INSTANTIATE(exchange_columns);

}  // namespace arborlu::detail::cuda
