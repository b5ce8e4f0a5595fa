// A strip of a front in a sweep of several columns. Each of four warps keeps all the strip's rows of some
// columns in its registers, and a fifth feeds them (see sweep_slices.cuh).
#pragma once

#include "CplusplusFactor/cuda/sweep_slices.cuh"

namespace arborlu::detail::cuda {

constexpr int solving_warps = part_pairs / warp_pairs;
static_assert(sweep_threads == (solving_warps + 1) * warp_size);

template <class T, bool forward>
class StripSolve {
 public:
  __device__ StripSolve(const WideSweep<T>& sweep, StripShape<forward> shape, const Front& f, int first_pair)
      : s_(sweep),
        shape_(shape),
        pair_(first_pair + lane_.g),
        has_columns_(first_pair < s_.pairs()),
        own_(s_.row(s_.x, f.first + shape.top + 2 * lane_.t) + pair_),
        own_rows_(pair_ < s_.pairs() ? shape.pivots - 2 * lane_.t : 0) {}

  __device__ void run(const Front& f) {
    const bool waits_for_row = !forward && splits_pair(f, shape_.top + tile_side);
    describe_rows(f, waits_for_row);
    meet();
    if constexpr (forward) {
      if (has_columns_) add_received(f);
      meet();
    } else if (has_columns_ && s_.divides()) {
      divide(f);
    }
    if (!has_columns_) {
      for (int n = 0; n < shape_.slices; ++n) meet();
      return;
    }
    if (shape_.rows > 4 * octet)
      subtract_outer<octets>();
    else if (shape_.rows > 2 * octet)
      subtract_outer<4>();
    else
      subtract_outer<2>();
    if (waits_for_row && lane_.t == 3 && own_rows_ > 0) x_[octets - 1].row[1] += own(tile_side - octet + 1);
    solve_triangle();
    if (forward) send();
  }

 private:
  using Memory = StripMemory<T>;
  static constexpr int octets = tile_side / octet;

  __device__ static Memory& memory() { return Memory::get(); }

  // This lane's pair of the pivot 2 t + i.
  __device__ Pair<T>& own(int i) const { return *offset(own_, i, s_.pitch()); }

  // Whether a 2 x 2 pivot that is still to be divided has its rows on both sides of the start of a strip.
  __device__ bool splits_pair(const Front& f, int top) const {
    return s_.divides() && top < f.pivots && s_.divisors.kind(f.first + top) == PivotKind::pair_second;
  }

  // Also loads the pivots' rows, between the loads of a description and their use.
  __device__ void describe_rows(const Front& f, bool waits_for_row) {
    const int i = thread_index() % tile_side, row = shape_.top + i, update = row - update_top(f);
    const bool first_half = thread_index() < tile_side, sends = forward && update >= 0 && i < shape_.rows;
    const auto start = [&](int j) {
      const int real = j < update_top(f) ? min(j, f.pivots) : min(f.pivots + j - update_top(f), f.size);
      return forward && !first_half && f.children.size() > 0 ? s_.inbox_starts[f.inbox_starts() + real] : 0;
    };
    const Index begin = start(row), end = start(row + 1);
    const Index slot = first_half && sends ? s_.inbox_slots[f.list + update] : 0;
    const T diagonal = first_half && s_.upper && i < shape_.pivots ? s_.triangle(f)(row, row) : T(1);
#pragma unroll
    for (int b = 0; b < octets; ++b)
#pragma unroll
      for (int h = 0; h < 2; ++h) x_[b].row[h] = octet * b + h < own_rows_ ? own(octet * b + h) : Pair<T>(0);
    if (first_half) {
      memory().scales[i] = s_.upper ? reciprocal(diagonal) : T(1);
      if (forward) memory().results[i] = sends ? s_.row(s_.inbox, f.outbox + slot) : nullptr;
    } else if (forward) {
      memory().starts[i] = begin;
      if (i == tile_side - 1) memory().starts[tile_side] = end;
    } else if (s_.divides()) {
      const bool divides = i < shape_.pivots - (waits_for_row ? 1 : 0);
      memory().divisors[i] = divides ? s_.divisor(f.first + row) : Divisor<T>{T(0), T(0), T(0)};
    }
  }

  // The strip's slots are consecutive, so they are fetched together however they fall to its rows. Each warp
  // fetches its own columns, four rows at a time.
  __device__ void add_received(const Front& f) {
    constexpr int room = Memory::rows;
    const int lane = lane_.thread % warp_size, moved = pair_ - lane_.g + lane % warp_pairs;
    const Index* starts = memory().starts;
    const Pair<T>* inbox = s_.row(s_.inbox, f.inbox) + moved;
    const Index end = starts[tile_side];
#pragma unroll 1
    for (Index first = starts[0]; first < end; first += room) {
      const int count = min(end - first, room);
#pragma unroll 4
      for (int n = lane / warp_pairs; n < count; n += warp_size / warp_pairs)
        copy_pair(&memory().at(n, moved), offset(inbox, first + n, s_.pitch()), moved < s_.pairs());
#pragma unroll
      for (int n = room + lane; n < 2 * room; n += warp_size)
        if (first + n < end) prefetch_line(offset(inbox - lane % warp_pairs, first + n, s_.pitch()));
      const int top = lane % octets * octet;
      const unsigned reached =
          __ballot_sync(whole_warp, starts[top] < first + count && starts[top + octet] > first);
      await_own_copies();
      __syncwarp();
#pragma unroll
      for (int b = 0; b < octets; ++b)
        if ((reached >> b & 1) != 0) add_fetched(x_[b], starts + octet * b + 2 * lane_.t, first, count);
      __syncwarp();
    }
  }

  __device__ void add_fetched(Octet<T>& x, const Index* starts, Index first, int count) const {
    int next[2] = {max(starts[0] - first, 0), max(starts[1] - first, 0)};
    const int stop[2] = {min(starts[1] - first, count), min(starts[2] - first, count)};
#pragma unroll 1
    for (; next[0] < stop[0] || next[1] < stop[1]; next[0] += 2, next[1] += 2) {
      Pair<T> values[2][2];
#pragma unroll
      for (int h = 0; h < 2; ++h)
#pragma unroll
        for (int n = 0; n < 2; ++n)
          values[h][n] = next[h] + n < stop[h] ? memory().at(next[h] + n, pair_) : Pair<T>(0);
#pragma unroll
      for (int h = 0; h < 2; ++h) x.row[h] = x.row[h] + values[h][0] + values[h][1];
    }
  }

  // Both rows of a split pivot are divided by the later strip, which is solved first. The other takes its row
  // after it has waited for that one.
  __device__ void divide(const Front& f) {
    const bool splits = splits_pair(f, shape_.top) && pair_ < s_.pairs();
    Pair<T> last = splits ? own(-1 - 2 * lane_.t) : Pair<T>(0);  // Lane t = 3 has the row before the octet.
    __syncwarp();
    if (splits && lane_.t == 0)
      own(-1) = s_.divide(s_.divisor(f.first + shape_.top - 1), 0, last, x_[0].row[0]);
#pragma unroll
    for (int b = 0; b < octets; ++b) {
      if (octet * b >= shape_.pivots) break;
      const auto [upper, lower] = x_[b].row;
      const Pair<T> next = x_[(b + 1) % octets].row[0];
      const Pair<T> before = shuffle(lane_.t == 3 ? last : lower, 4 * lane_.g + (lane_.t + 3) % 4),
                    after = shuffle(lane_.t == 0 ? next : upper, 4 * lane_.g + (lane_.t + 1) % 4);
      const Divisor<T>* divisors = memory().divisors + octet * b + 2 * lane_.t;
      x_[b] = {{s_.divide(divisors[0], before, upper, lower), s_.divide(divisors[1], upper, lower, after)}};
      last = lower;
    }
  }

  __device__ void subtract_from(int begin, int end, const T* factor, const Octet<T>& known) {
#pragma unroll
    for (int b = 0; b < octets; ++b)
      if (b >= begin && b < end) x_[b].subtract(factor + octet * b, known, lane_);
  }

  __device__ int take_slice() {
    meet();
    return std::exchange(stage_, stage_ + 1 == Memory::stages ? 0 : stage_ + 1);
  }

  // With a fixed number of octets their products overlap. Those beyond the strip's rows are never used.
  template <int Octets>
  __device__ void subtract_outer() {
#pragma unroll 1
    for (int n = 0; n < shape_.outer_slices; ++n) {
      const int stage = take_slice();
      const Pair<T>* known = &memory().at(2 * lane_.t, pair_) + stage * slice_width * part_pairs;
#pragma unroll
      for (int k = 0; k < slice_width; k += octet)
        subtract_from(0, Octets, memory().factor[stage][k],
                      {{known[k * part_pairs], known[(k + 1) * part_pairs]}});
    }
  }

  __device__ void solve_triangle() {
    int stage = 0;
#pragma unroll
    for (int step = 0; step < octets; ++step) {
      const int b = forward ? step : octets - 1 - step;
      if (step % 2 == 0 && b / 2 * slice_width < shape_.pivots) stage = take_slice();
      if (octet * b >= shape_.pivots) continue;
      const T* factor = memory().factor[stage][b % 2 * octet];
      x_[b].template substitute<forward>(factor + octet * b, memory().scales + octet * b, lane_);
      subtract_from(forward ? b + 1 : 0, forward ? 4 : b, factor, x_[b]);
      if (forward && shape_.rows > 4 * octet) subtract_from(max(b + 1, 4), octets, factor, x_[b]);
#pragma unroll
      for (int h = 0; h < 2; ++h)
        if (octet * b + h < own_rows_) own(octet * b + h) = x_[b].row[h];
    }
  }

  __device__ void send() const {
    if (pair_ >= s_.pairs() || shape_.rows == shape_.pivots) return;
#pragma unroll
    for (int b = 0; b < octets; ++b)
#pragma unroll
      for (int h = 0; h < 2; ++h)
        if (Pair<T>* result = memory().results[octet * b + 2 * lane_.t + h]; result != nullptr)
          global(result)[pair_] = x_[b].row[h];
  }

  const WideSweep<T>& s_;
  StripShape<forward> shape_;
  Lane lane_{thread_index()};
  int pair_;
  bool has_columns_;
  Pair<T>* own_;
  int own_rows_, stage_ = 0;
  Octet<T> x_[octets];
};

template <bool forward, class T>
__device__ void solve_strip(const WideSweep<T>& s, const SweepTask& task) {
  const Front f = s.fronts[task.first];
  const StripShape<forward> shape(f, task.number);
  const int warp = shuffle(thread_index() / warp_size, 0);  // The compiler then knows that its lanes agree.
  if (warp == solving_warps) return feed_strip(s, task.first, f, shape);
  // Narrow parts leave some warps idle. Which ones differs by block, to spread the work over the tensor
  // cores.
  const int first_pair = (warp + static_cast<int>(blockIdx.x)) % solving_warps * warp_pairs;
  StripSolve<T, forward>(s, shape, f, first_pair).run(f);
  meet();
}

}  // namespace arborlu::detail::cuda
