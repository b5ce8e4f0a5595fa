// The solves with unfused fronts, a whole level in one launch. A block takes one strip of rows, and
// multiplies it tile by tile with the values that earlier strips of its front publish. Blocks draw their
// strips from a ticket counter, in an order that has every producer before its consumers, so a block only
// ever waits for one that is running.
#include "CplusplusFactor/cuda/sweep_sums.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = tile_side / 8 * warp_size;
constexpr int fragments = tile_side / 4;

// Past the first-level cache, which other blocks' writes do not reach.
template <class T>
__device__ T load_fresh(const T* from) {
  if constexpr (is_complex<T>)
    return {__ldcg(&from->re), __ldcg(&from->im)};
  else
    return __ldcg(from);
}

template <class T, int Width, bool forward>
class StripSolve {
 public:
  __device__ StripSolve(const Sweep<T>& sweep, const Front& front, Index number, Index first_column,
                        int* progress)
      : s_(sweep),
        f_(front),
        first_column_(first_column),
        progress_(progress),
        strips_(divide_up(f_.pivots, tile_side)),
        solves_(number < strips_),
        top_((solves_ ? number : number - strips_) * tile_side),
        row_(top_ + 8 * rows_.lane.warp + rows_.lane.g),
        present_(row_ < (solves_ ? f_.pivots : f_.updates())),
        panel_tiles_(forward ? 0 : divide_up(f_.updates(), tile_side)),
        earlier_(!solves_  ? strips_
                 : forward ? number
                           : strips_ - 1 - number),
        matrix_(!solves_  ? s_.panel(f_)
                : forward ? s_.triangle(f_)
                          : s_.triangle(f_).transposed()) {}

  __device__ void run() {
    __shared__ T known[2][tile_side * Width];
    const int first = top_ + 8 * rows_.lane.warp;
    T next[fragments];
    load_tile(0, next);
    const TriangleRow<T, forward> diagonal(matrix_.from(first, first),
                                           solves_ ? min(f_.pivots - first, 8) : 0, rows_.lane.g, !s_.upper);
    T* out =
        !present_ ? nullptr : (solves_ ? s_.pivot_row(f_, row_) : s_.outgoing_row(f_, row_)) + first_column_;
    await_earlier_kernels();
    T own[Rows::count];
#pragma unroll
    for (int c = 0; c < Rows::count; ++c) {
      own[c] = present_ && solves_ ? out[rows_.column(c)] : T(0);
      if (forward && present_)
        own[c] += s_.received(f_, solves_ ? row_ : f_.pivots + row_, first_column_ + rows_.column(c));
    }
    const int tiles = panel_tiles_ + earlier_;
    for (int tile = 0; tile < tiles; ++tile) {
      T entries[fragments];
#pragma unroll
      for (int i = 0; i < fragments; ++i) entries[i] = next[i];
      load_tile(tile + 1, next);
      fetch_known(tile, known[tile % 2]);
#pragma unroll
      for (int i = 0; i < fragments; ++i) subtract(entries[i], i, known[tile % 2]);
    }
    if (solves_)
      solve_diagonal(diagonal, next, own, known[tiles % 2]);
    else
      rows_.finish([&](int c) { return own[c]; });
    if (present_) rows_.store(out);
    if (!solves_) return;
    __syncthreads();
    if (threadIdx.x == 0)
      asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(progress_), "r"(earlier_ + 1) : "memory");
  }

 private:
  using Rows = EightRows<T, Width>;

  // The tiles come in the order of their use: the panel's, the earlier strips', and the diagonal one.
  __device__ Index first_of(int tile) const {
    return (tile < panel_tiles_ || forward ? tile : strips_ - 1 - (tile - panel_tiles_)) * tile_side;
  }

  __device__ void load_tile(int tile, T (&entries)[fragments]) const {
    const bool in_panel = tile < panel_tiles_;
    const Strided<T> matrix = in_panel ? s_.panel(f_).transposed() : matrix_;
    const Index first = first_of(tile) + rows_.lane.t, block = top_ + 8 * rows_.lane.warp;
    Range wanted{0, present_ ? (in_panel ? f_.updates() : f_.pivots) : 0};
    if (solves_ && !in_panel)
      wanted = forward ? Range{0, min(wanted.end, block)} : Range{block + 8, wanted.end};
    const T* from = &matrix(row_, first);
    const int step = static_cast<int>(matrix.column_step), begin = wanted.begin - first,
              end = wanted.end - first;
#pragma unroll
    for (int i = 0; i < fragments; ++i)
      entries[i] = (forward || 4 * i >= begin) && 4 * i < end ? *offset(from, 4 * i, step) : T(0);
  }

  // Only the threads that fetch wait for the producer. The other buffer may still be in use, but this one is
  // not.
  __device__ void fetch_known(int tile, T* to) {
    const bool in_panel = tile < panel_tiles_;
    const Index first = first_of(tile), end = in_panel ? f_.updates() : f_.pivots;
    if (thread_index() < tile_side * Width) {
      while (!in_panel && seen_ <= tile - panel_tiles_) {
        if (thread_index() % warp_size == 0)
          asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen_) : "l"(progress_) : "memory");
        seen_ = shuffle(seen_, 0);
      }
      __syncwarp();
#pragma unroll
      for (int base = 0; base < tile_side * Width; base += threads) {
        const int e = base + thread_index(), k = first + e / Width;
        to[e] = k < end ? load_fresh((in_panel ? s_.known_row(f_, k) : s_.pivot_row(f_, k)) + first_column_ +
                                     e % Width)
                        : T(0);
      }
    }
    __syncthreads();
  }

  __device__ void subtract(T entry, int fragment, const T* known) {
    rows_.subtract(entry, known[(4 * fragment + rows_.lane.t) * Width + rows_.known_column()]);
  }

  // The warps solve their eight rows in turn, and those still to come subtract them.
  __device__ void solve_diagonal(const TriangleRow<T, forward>& diagonal, const T (&entries)[fragments],
                                 const T (&own)[Rows::count], T* known) {
    const int warp = rows_.lane.warp;
#pragma unroll
    for (int step = 0; step < tile_side / 8; ++step) {
      const int turn = forward ? step : tile_side / 8 - 1 - step;
      if (top_ + 8 * turn >= f_.pivots) continue;
      if (warp == turn) {
        rows_.finish([&](int c) { return own[c]; });
        diagonal.solve(rows_);
        rows_.store(known + (row_ - top_) * Width);
      }
      __syncthreads();
      if (forward ? warp <= turn : warp >= turn) continue;
      subtract(entries[2 * turn], 2 * turn, known);
      subtract(entries[2 * turn + 1], 2 * turn + 1, known);
    }
  }

  const Sweep<T>& s_;
  const Front& f_;
  Rows rows_;
  Index first_column_;
  int* progress_;  // How many strips of the front's pivots are solved, in these columns.
  int seen_ = 0;
  int strips_;
  bool solves_;
  Index top_, row_;
  bool present_;
  int panel_tiles_, earlier_;
  Strided<T> matrix_;
};

template <class T, int Width, bool forward>
__global__ void __launch_bounds__(threads, sizeof(T) > 8 ? 1 : 2)
    sweep_strips_kernel(const __grid_constant__ Sweep<T> sweep, Strips list) {
  __shared__ int ticket;
  admit_next_kernel();
  if (threadIdx.x == 0) ticket = atomicAdd(list.ticket, 1);
  __syncthreads();
  const int groups = sweep.width / Width, group = ticket % groups;
  const Strip strip = list.strips[ticket / groups];
  const Front front = sweep.fronts[strip.front];
  StripSolve<T, Width, forward>(sweep, front, strip.number, group * Width,
                                list.progress + strip.counter * groups + group)
      .run();
}

}  // namespace

template <class T>
void sweep_strips(Queue queue, const Sweep<T>& sweep, Strips strips, bool forward) {
  const auto kernel = sweep.width == 1
                          ? (forward ? sweep_strips_kernel<T, 1, true> : sweep_strips_kernel<T, 1, false>)
                          : (forward ? sweep_strips_kernel<T, column_group, true>
                                     : sweep_strips_kernel<T, column_group, false>);
  launch(queue, {blocks(Count{strips.count} * divide_up(sweep.width, column_group)), threads, 0, true},
         kernel, sweep, strips);
}

#define INSTANTIATE(T) template void sweep_strips(Queue, const Sweep<T>&, Strips, bool);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
