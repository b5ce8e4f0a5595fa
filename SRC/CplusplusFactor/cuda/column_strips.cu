// The tasks of a one-column sweep for fronts with many pivots. A block takes one strip of rows, and
// multiplies it tile by tile with the solution as that arrives. Lane 4 g + t of a warp has every fourth entry
// of row g.
#include "CplusplusFactor/cuda/column_inverse.cuh"
#include "CplusplusFactor/cuda/column_mail.cuh"
#include "CplusplusFactor/cuda/column_substitute.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = tile_side / 8 * warp_size;

template <class T, bool forward>
struct StripMemory {
  T known[2][tile_side];  // One is filled while the other may still be in use.
  InverseTile<T, forward> inverse;
};

template <class T, bool forward>
class ColumnStrip {
 public:
  __device__ ColumnStrip(const ColumnSweep<T>& sweep, const Front& front, Index number)
      : s_(sweep),
        f_(front),
        strips_(divide_up(f_.pivots, tile_side)),
        solves_(number < strips_),
        top_((solves_ ? number : number - strips_) * tile_side),
        rows_(min((solves_ ? f_.pivots : f_.updates()) - top_, tile_side)),
        panel_tiles_(forward ? 0 : divide_up(f_.updates(), tile_side)),
        tiles_(forward ? min(number, strips_) : panel_tiles_ + strips_ - 1 - number) {}

  __device__ void run() {
    prefetch_tile(0);
    const bool inverted = solves_ && memory().inverse.make(diagonal_tile(), rows_, !s_.upper);
    const int row = row_in_strip();
    const Index target = !solves_ && row < rows_ ? s_.inbox_slots[f_.list + top_ + row] : none;
    T sum = start();
    Index position = position_of(0);
    for (int tile = 0; tile < tiles_; ++tile) {
      T entries[fragments];
      load_tile(tile, entries);
      if (solves_ && tile + 1 >= panel_tiles_) prefetch_tile(tile + 1);  // Later strips wait for this work.
      const Index current = std::exchange(position, position_of(tile + 1));
      T* known = memory().known[tile % 2];
      if (thread_index() < tile_side) known[threadIdx.x] = await_known(tile, current);
      __syncthreads();
      sum = subtract(sum, entries, known);
    }
    sum = sum_of_row(sum);
    if (solves_)
      solve(sum, inverted);
    else if (target != none && Lane().t == 0)
      s_.send(f_, target, sum);
  }

 private:
  struct Tile {
    Strided<T> matrix;
    int columns;
  };

  __device__ static StripMemory<T, forward>& memory() { return *dynamic_shared<StripMemory<T, forward>>(); }
  __device__ static int row_in_strip() { return thread_index() / 4; }

  __device__ static T sum_of_row(T part) {
    part += shuffle(part, thread_index() ^ 1);
    return part + shuffle(part, thread_index() ^ 2);
  }

  // Two sums shorten the chain of dependent operations.
  __device__ static T subtract(T sum, const T (&entries)[fragments], const T* known) {
    T other = 0;
    known += Lane().t;
#pragma unroll
    for (int i = 0; i < fragments; i += 2) {
      sum = minus_product(sum, entries[i], known[4 * i]);
      other = minus_product(other, entries[i + 1], known[4 * i + 4]);
    }
    return sum + other;
  }

  __device__ Strided<T> diagonal_tile() const {
    const Strided<T> tile = s_.triangle(f_).from(top_, top_);
    return forward ? tile : tile.transposed();
  }

  // This lane's part of the row's right-hand side and of what the children sent.
  __device__ T start() const {
    const int row = row_in_strip(), t = Lane().t;
    T sum = solves_ && row < rows_ && t == 0 ? s_.x[f_.first + top_ + row] : T(0);
    if constexpr (forward) {
      const Range all = row < rows_ ? s_.inbox_of(f_, (solves_ ? 0 : f_.pivots) + top_ + row) : Range{};
      const Index share = divide_up(all.size(), 4);
      const Range own{all.begin + t * share, min(all.begin + (t + 1) * share, all.end)};
      add_letters<1>(&sum, s_.inbox + f_.inbox, &own);
    }
    return sum;
  }

  // Tiles are taken in the order in which their part of the solution is found. Going backward that is the
  // panel's from its end, since the front's farthest ancestors come first, and then the triangle's.
  __device__ int first_column(int tile) const {
    return (forward               ? tile
            : tile < panel_tiles_ ? panel_tiles_ - 1 - tile
                                  : strips_ - 1 - (tile - panel_tiles_)) *
           tile_side;
  }

  __device__ Tile tile_at(int tile) const {
    const bool in_panel = forward ? !solves_ : tile < panel_tiles_;
    const Strided<T> matrix = in_panel ? s_.panel(f_) : s_.triangle(f_);
    const int first = first_column(tile);
    return {(forward ? matrix : matrix.transposed()).from(top_, first),
            min((tile < panel_tiles_ ? f_.updates() : f_.pivots) - first, tile_side)};
  }

  __device__ void load_tile(int number, T (&entries)[fragments]) const {
    const Tile tile = tile_at(number);
    const int row = row_in_strip(), t = Lane().t, end = row < rows_ ? tile.columns - t : 0;
    const T* from = &tile.matrix(row, t);
#pragma unroll
    for (int i = 0; i < fragments; ++i)
      entries[i] = 4 * i < end ? *offset(from, 4 * i, static_cast<int>(tile.matrix.column_step)) : T(0);
  }

  // Brings a tile into the L2 cache. Four threads take each of its lines along the unit stride.
  __device__ void prefetch_tile(int number) const {
    if (number >= tiles_) return;
    const Tile tile = tile_at(number);
    const bool down = tile.matrix.row_step == 1;
    const int line = row_in_strip(), length = down ? rows_ : tile.columns;
    if (line >= (down ? tile.columns : rows_)) return;
    const T* from = down ? &tile.matrix(0, line) : &tile.matrix(line, 0);
    constexpr int step = 128 / sizeof(T);
#pragma unroll
    for (int i = 0; i < tile_side; i += 4 * step)
      if (const int along = i + Lane().t * step; along < length)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(from + along));
  }

  // The position of the solution that this thread fetches for a tile, or none.
  __device__ Index position_of(int tile) const {
    if (tile >= tiles_ || thread_index() >= tile_side) return none;
    const int column = first_column(tile) + thread_index();
    if (tile < panel_tiles_) return column < f_.updates() ? s_.list[f_.list + column] : none;
    return column < f_.pivots ? f_.first + column : none;
  }

  // Within the front every lane polls, which saves a trip to the cache on the sweep's critical path.
  __device__ T await_known(int tile, Index position) const {
    if (tile >= panel_tiles_) return position == none ? T(0) : await_letter(s_.mail.solution + position);
    T value[1];
    s_.collect_solution(value, {position});
    return value[0];
  }

  __device__ void solve(T sum, bool inverted) const {
    const int row = row_in_strip();
    T* sums = memory().known[tiles_ % 2];
    if (Lane().t == 0) sums[row] = row < rows_ ? sum : T(0);
    T entries[fragments];
    const T diagonal = memory().inverse.read(entries);
    __syncthreads();
    if (!inverted) return substitute_tile(sums);
    // The largest term is added last, which keeps the rounding error as small as a substitution's.
    const T value = sum_of_row(subtract(T(0), entries, sums)) + diagonal * sum;
    if (row < rows_ && Lane().t == 0) s_.publish(f_.first + top_ + row, value, true);
  }

  __device__ void substitute_tile(const T* sums) const {
    constexpr int registers = tile_side / warp_size;
    if (thread_index() >= warp_size) return;
    const Strided<T> tile = s_.triangle(f_).from(top_, top_);
    T value[registers], scale[registers];
#pragma unroll
    for (int r = 0, i = thread_index(); r < registers; ++r, i += warp_size) {
      value[r] = sums[i];
      scale[r] = s_.upper && i < rows_ ? reciprocal(tile(i, i)) : T(1);
    }
    substitute<registers, forward>(tile, tile, rows_, rows_, value, scale);
#pragma unroll
    for (int r = 0, i = thread_index(); r < registers; ++r, i += warp_size)
      if (i < rows_) s_.publish(f_.first + top_ + i, value[r] * scale[r], true);
  }

  const ColumnSweep<T>& s_;
  const Front& f_;
  int strips_;   // Of the front's pivots.
  bool solves_;  // Whether this strip is one of those.
  int top_, rows_;
  int panel_tiles_, tiles_;
};

template <class T, bool forward>
__global__ void __launch_bounds__(threads, sizeof(T) > 8 ? 2 : 3)
    column_strips_kernel(const __grid_constant__ ColumnSweep<T> sweep, const Strip* strips, bool waits) {
  begin_in_order(waits);
  const Strip strip = strips[blockIdx.x];
  const Front front = sweep.fronts[strip.front];
  ColumnStrip<T, forward>(sweep, front, strip.number).run();
  end_in_order();
}

}  // namespace

template <class T>
void run_column_strips(Queue queue, bool waits, const Sweep<T>& sweep, const Mail<T>& mail,
                       std::span<const Strip> strips, bool forward) {
  launch(queue,
         {blocks(static_cast<Count>(strips.size())), threads, sizeof(StripMemory<T, true>), Start::early},
         forward ? column_strips_kernel<T, true> : column_strips_kernel<T, false>, {sweep, mail},
         strips.data(), waits);
}

#define INSTANTIATE(T) \
  template void run_column_strips(Queue, bool, const Sweep<T>&, const Mail<T>&, std::span<const Strip>, bool);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
