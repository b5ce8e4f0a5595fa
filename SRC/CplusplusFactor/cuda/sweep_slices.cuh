// The warp that feeds those which solve a strip. It brings the factor into shared memory in slices, with the
// rows of the solution that each multiplies. The block meets once for each slice: that one is then ready, and
// the one before it is used up.
#pragma once

#include "CplusplusFactor/cuda/sweep_octet.cuh"

namespace arborlu::detail::cuda {

constexpr int slice_width = 2 * octet;

template <class T>
struct StripMemory {
  static constexpr int stages = sizeof(T) > 8 ? 3 : 4, rows = stages * slice_width;

  Pair<T> known[rows][part_pairs];
  T factor[stages][slice_width][Octet<T>::pitch];
  T scales[tile_side];          // The inverses of the diagonal.
  Pair<T>* results[tile_side];  // Where each row of the update goes, or null.
  union {
    Index starts[tile_side + 1];  // Of each row's slots in the inbox.
    Divisor<T> divisors[tile_side];
  };

  // The pairs are permuted, so that an octet's lanes read different banks.
  __device__ Pair<T>& at(int row, int pair) { return known[row][pair ^ (row & 6)]; }
  __device__ static StripMemory& get() { return *dynamic_shared<StripMemory>(); }
};

// The block's barrier, which its warps reach in different code.
__device__ inline void meet() { asm volatile("bar.sync 0;" ::: "memory"); }

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending>
__device__ void await_copies_but() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

// The outer slices multiply the solution of other strips, and those of the strip's own triangle follow. Going
// backward the panel's come first, from the last, since the farthest ancestors are solved first.
template <bool forward>
struct StripShape {
  int top, pivots, rows;  // The strip's first row, and how many pivots and rows it has.
  int panel_slices, outer_slices, slices;

  __device__ StripShape(const Front& f, int number)
      : top(number * tile_side),
        pivots(max(min(f.pivots - top, tile_side), 0)),
        rows(forward ? min(update_top(f) + f.updates() - top, tile_side) : pivots),
        panel_slices(forward ? 0 : divide_up(f.updates(), slice_width)),
        outer_slices(panel_slices +
                     divide_up(forward ? min(top, f.pivots) : f.pivots - top - pivots, slice_width)),
        slices(outer_slices + divide_up(pivots, slice_width)) {}

  // In the panel or in the triangle.
  __device__ int first_column(int n) const {
    return forward            ? n * slice_width
           : n < panel_slices ? (panel_slices - 1 - n) * slice_width
                              : top + (slices - 1 - n) * slice_width;
  }
  __device__ int columns(const Front& f, int n) const {
    return min((n < panel_slices ? f.updates() : f.pivots) - first_column(n), slice_width);
  }
};

// Lanes go along the factor's unit stride. What lies outside the front becomes zero.
template <class T, bool forward>
class FactorSlices {
 public:
  __device__ FactorSlices(const WideSweep<T>& sweep, const Front& front, StripShape<forward> shape)
      : s_(sweep), f_(front), shape_(shape) {}

  __device__ void fetch(int n) {
    if (n >= shape_.slices) return;
    if (n == 0 || n == shape_.panel_slices) aim(n);
    const int columns = shape_.columns(f_, n);
    T* to = Memory::get().factor[stage_][0];
    stage_ = stage_ + 1 == Memory::stages ? 0 : stage_ + 1;
#pragma unroll
    for (int h = 0; h < halves; ++h, to += warp_size) {
      if (h * warp_size >= shape_.rows) break;
      auto& [first, step, count] = lines_[h];
      if (by_rows_) {
        const int end = count > 0 ? columns : 0;
#pragma unroll
        for (int k = 0; k < slice_width; ++k)
          copy_async(to + lane_ + k * pitch, offset(first, k, step), k < end);
        first = offset(first, forward ? slice_width : -slice_width, step);
      } else {
        const int k = lane_ % slice_width, end = k < columns ? count : 0;
#pragma unroll
        for (int i = 0; i < warp_size; i += warp_size / slice_width)
          copy_async(to + k * pitch + lane_ / slice_width + i, offset(first, i, step), i < end);
        first += forward ? slice_width : -slice_width;
      }
    }
  }

 private:
  using Memory = StripMemory<T>;
  static constexpr int pitch = Octet<T>::pitch, halves = tile_side / warp_size;

  // This lane's entries in one half of the strip's rows.
  struct Line {
    const T* first;
    int step, count;
  };

  // For slice n, and those after it in the panel or in the triangle.
  __device__ void aim(int n) {
    const bool in_panel = forward ? shape_.pivots == 0 : n < shape_.panel_slices;
    const bool has_updates = forward && shape_.rows > round_up(shape_.pivots, octet);
    by_rows_ = has_updates || forward != (s_.upper && !in_panel);
#pragma unroll
    for (int h = 0; h < halves; ++h) {
      const int i = h * warp_size + (by_rows_ ? lane_ : lane_ / slice_width);
      const int update = shape_.top + i - update_top(f_);
      const bool is_update = has_updates && update >= 0;
      Strided<T> matrix = is_update || in_panel ? s_.panel(f_) : s_.triangle(f_);
      if (!forward) matrix = matrix.transposed();
      const int left = (is_update ? shape_.rows : shape_.pivots) - i;
      lines_[h] = {&matrix(is_update ? update : shape_.top + i,
                           shape_.first_column(n) + (by_rows_ ? 0 : lane_ % slice_width)),
                   static_cast<int>(by_rows_ ? matrix.column_step : matrix.row_step), left};
    }
  }

  const WideSweep<T>& s_;
  const Front& f_;
  StripShape<forward> shape_;
  int lane_ = thread_index() % warp_size, stage_ = 0;
  bool by_rows_ = false;
  Line lines_[halves] = {};
};

// A lane copies one pair of each row.
template <class T, bool forward>
class SolutionSlices {
 public:
  __device__ SolutionSlices(const WideSweep<T>& sweep, Index front, const Front& f, StripShape<forward> shape)
      : s_(sweep),
        f_(f),
        link_(sweep.lists.links[front]),
        own_counter_(sweep.counter(front)),
        shape_(shape) {}

  __device__ Index parent() const { return link_.parent; }

  __device__ void begin() {
    if (forward && link_.arrivals > 0) seen_ = shuffle(await_count(own_counter_, link_.arrivals), 0);
    position_ = position_in(0);
    for (int j = lane_ * warp_size; !forward && j < f_.updates(); j += warp_size * warp_size)
      prefetch_line(s_.list + f_.list + j);
  }

  // Waits only for slice n, and goes on to `last` as far as they have arrived. Returns the first slice that
  // still lacks its rows.
  __device__ int fetch_from(int n, int last) {
#pragma unroll 1
    while (next_ < min(shape_.outer_slices, last + 1) && has_arrived(next_ == n)) fetch();
    return next_ < shape_.outer_slices ? next_ : shape_.slices;
  }

 private:
  using Memory = StripMemory<T>;

  // Lane l has the position that column l of a slice multiplies.
  __device__ Index position_in(int n) const {
    const int column = shape_.first_column(n) + lane_ % slice_width;
    if (n >= shape_.panel_slices) return f_.first + column;
    return s_.list[f_.list + min(column, f_.updates() - 1)];
  }

  // Going backward, the parent's first strip to be solved has seen all the positions beyond its pivots.
  __device__ bool has_arrived(bool waits) {
    const int strip = shape_.first_column(next_) / tile_side;
    const bool in_panel = next_ < shape_.panel_slices;
    const int nearest = in_panel ? (shuffle(position_, 0) - link_.parent_first) / tile_side : 0;
    const int needed = forward    ? link_.arrivals + strip + 1
                       : in_panel ? max(link_.parent_strips - nearest, min(link_.parent_strips, 1))
                                  : divide_up(f_.pivots, tile_side) - strip;
    if (seen_ < needed)
      seen_ = shuffle(await_count(in_panel ? s_.counter(link_.parent) : own_counter_, waits ? needed : 0), 0);
    return seen_ >= needed;
  }

  __device__ void fetch() {
    const Index position = position_;
    const int end = lane_ < s_.pairs() ? shape_.columns(f_, next_) : 0;
    const int first = next_ % Memory::stages * slice_width;
    if (++next_ == shape_.panel_slices) seen_ = 0;
    position_ = position_in(next_);
    const Pair<T>* x = s_.row(s_.x, 0) + lane_;
#pragma unroll
    for (int k = 0; k < slice_width; ++k)
      copy_pair(&Memory::get().at(k, lane_) + first * part_pairs, offset(x, shuffle(position, k), s_.pitch()),
                k < end);
  }

  const WideSweep<T>& s_;
  const Front& f_;
  Link link_;
  const int* own_counter_;
  StripShape<forward> shape_;
  int lane_ = thread_index() % warp_size;
  int next_ = 0;  // The slice to fetch.
  int seen_ = 0;  // The last value of the counter that it waits for.
  Index position_ = 0;
};

// Each turn's copies are one group, and a slice is waited for together with the group that had its last part.
template <class T, bool forward>
__device__ void feed_strip(const WideSweep<T>& s, Index front, const Front& f, StripShape<forward> shape) {
  constexpr int ahead = StripMemory<T>::stages - 2;
  FactorSlices<T, forward> factor(s, f, shape);
  SolutionSlices<T, forward> solution(s, front, f, shape);
  // The slices whose rows were fetched two turns ago, and one turn ago.
  int older = shape.outer_slices == 0 ? shape.slices : 0, old = older;
#pragma unroll 1
  for (int n = 0; n < ahead; ++n) {
    factor.fetch(n);
    commit_copies();
  }
  solution.begin();
  meet();               // The rows are described.
  if (forward) meet();  // The inbox has been read.
#pragma unroll 1
  for (int n = 0; n < shape.slices; ++n) {
    factor.fetch(n + ahead);
    const int fetched = solution.fetch_from(n, n + ahead);
    commit_copies();
    if (ahead > 1 && older > n)
      await_copies_but<2>();
    else if (old > n)
      await_copies_but<1>();
    else
      await_copies_but<0>();
    older = std::exchange(old, fetched);
    meet();
  }
  const int end = shape.top + tile_side, lane = thread_index() % warp_size;
  const bool is_awaited = forward ? shape.pivots > 0 && end < update_top(f) + f.updates()
                                  : shape.top > 0 || f.children.size() > 0;
  const bool has_sent = forward && solution.parent() != none && end > update_top(f);
  meet();  // The results are stored.
  if (lane == 0 ? is_awaited : lane == 1 && has_sent)
    raise_count(s.counter(lane == 0 ? front : solution.parent()), 1);
}

}  // namespace arborlu::detail::cuda
