// Assembles a tile or a small front in shared memory. The loads of several children overlap, and the children
// are then added one after another, so the sums have one order and need no atomics. The largest child, which
// is usually the last to arrive, is added last.
#pragma once

#include "CplusplusFactor/cuda/relay.cuh"

namespace arborlu::detail::cuda {

// A Down x Across grid of threads, which is part of a warp, a warp or a block.
template <int Down, int Across>
struct Team {
  static_assert(Down == 2 * Across);
  static constexpr int down = Down, across = Across, threads = Down * Across;

  int rank = fresh_thread() % threads;

  __device__ int row(int i) const { return rank % Down + i * Down; }
  __device__ int column(int j) const { return rank / Down + j * Across; }
  __device__ void sync() const {
    if constexpr (threads > warp_size)
      __syncthreads();
    else
      __syncwarp(whole_warp >> (warp_size - threads) << (fresh_thread() % warp_size / threads * threads));
  }
};

// The part of a child's update that falls in a tile.
struct alignas(16) Piece {
  Count update;  // Of its first entry.
  Count list;    // Of its first row.
  Index ld, first_column;
  Index shift;  // Its first column less its first row.
  std::uint8_t rows, columns;
  Packing packing;

  __device__ static Piece of(const Child& child, Range rows, Range columns) {
    return {child.update + rows.begin + Count{columns.begin} * child.ld -
                left_out<Count>(columns.begin, child.packing),
            child.list + rows.begin,
            child.ld,
            columns.begin,
            columns.begin - rows.begin,
            static_cast<std::uint8_t>(rows.size()),
            static_cast<std::uint8_t>(columns.size()),
            child.packing};
  }
  __device__ int extent() const { return max(rows, columns); }
};

// The entries in shared memory, and which entry of the front the first one is.
template <class T>
struct Target {
  T* entries;
  int pitch;
  Place corner;
};

// The loads that a thread with 128 registers can have in flight.
template <class T>
constexpr int loads_in_flight = sizeof(T) > 8 ? 16 : 32;

// x 2^exponent, in two factors that the scalar type can hold.
template <class T>
__device__ T times_power_of_two(T x, int exponent) {
  constexpr int bias = std::numeric_limits<Real<T>>::max_exponent - 1;
  const auto power = [](int e) {
    const int biased = min(max(e + bias, 0), 2 * bias);
    if constexpr (is_single<T>)
      return __uint_as_float(biased << 23);
    else
      return __hiloint2double(biased << 20, 0);
  };
  return x * power(exponent / 2) * power(exponent - exponent / 2);
}

// A thread has up to `Budget` loads in flight. No piece has more than `Size` rows or columns.
template <class T, class Team, bool symmetric, int Budget, int Size>
class Scatter {
 public:
  __device__ Scatter(const FrontView<T>& view, Target<T> to) : view_(view), to_(to) {}

  // A sync must come between the clearing of the target and this. The team's last `threads` threads call it.
  __device__ void place_slots(EntryRange slots, int threads = Team::threads) const {
    constexpr int batch = Budget < 16 ? 2 : 4;
    const int rank = Team::threads - 1 - Team().rank;
#pragma unroll 1
    for (EntryIndex first = slots.begin + rank; first < slots.end; first += batch * threads) {
      const auto has = [&](int b) { return first + b * threads < slots.end; };
      Spot spots[batch];
      T values[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) spots[b] = has(b) ? view_.spots[first + b * threads] : Spot{};
#pragma unroll
      for (int b = 0; b < batch; ++b) values[b] = has(b) ? view_.values[spots[b].entry] : T(0);
#pragma unroll
      for (int b = 0; b < batch; ++b)
        if (has(b))
          to_.entries[spots[b].row + spots[b].column * to_.pitch] =
              times_power_of_two(values[b], spots[b].exponent);
    }
  }

  // The pieces are in shared memory. A sync must follow before they or the target are used otherwise.
  __device__ void add(const Piece* pieces, int count) const {
#pragma unroll 1
    for (int p = 0; p < count;) {
      if (const int extent = pieces[p].extent(); extent <= Team::down)
        p += add_group<1, Budget / 4>(pieces + p, count - p);
      else if (Size <= 2 * Team::down || extent <= 2 * Team::down)
        p += add_group<2, std::max(Budget / 10, 1)>(pieces + p, count - p);
      else if constexpr (Size > 2 * Team::down)
        add_large(pieces[p++]);
    }
  }

 private:
  // One thread's share of a block of a piece. Rows and columns beyond the piece are negative.
  template <int Rows, int Columns>
  struct Share {
    T values[Rows][Columns];
    int rows[Rows], columns[Columns];
  };

  template <int Rows, int Columns>
  __device__ void load(Share<Rows, Columns>& share, const Piece& piece, Place first) const {
    const Team team;
    const int rows = piece.rows - first.row, columns = piece.columns - first.column;
    const Index* const row_map = view_.row_map + piece.list + first.row;
    const Index* const column_map = view_.column_map + piece.list + piece.shift + first.column;
    const T* const from = view_.arena + piece.update + first.row + team.row(0);
    const auto skipped = [&](int j) { return left_out<unsigned>(piece.first_column + j, piece.packing); };
    // An entry is there if its row is at least its column's top. That one comparison covers both edges of the
    // piece and the diagonal.
    int own_rows[Rows];
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      own_rows[i] = opaque(team.row(i) < rows ? team.row(i) : none);
      share.rows[i] = own_rows[i] >= 0 ? row_map[team.row(i)] : none;
    }
#pragma unroll
    for (int j = 0; j < Columns; ++j) {
      const bool present = team.column(j) < columns;
      const int column = first.column + team.column(j);
      const int top = opaque(!present ? rows : symmetric ? max(column + piece.shift - first.row, 0) : 0);
      share.columns[j] = present ? column_map[team.column(j)] : none;
      const T* const line = offset(
          from, column * piece.ld - (symmetric ? static_cast<int>(skipped(column) - skipped(0)) : 0), 1);
#pragma unroll
      for (int i = 0; i < Rows; ++i) share.values[i][j] = own_rows[i] >= top ? line[i * Team::down] : T(0);
    }
  }

  template <int Rows, int Columns>
  __device__ void add_share(Share<Rows, Columns>& share) const {
    T* const origin = to_.entries - to_.corner.row - to_.corner.column * to_.pitch;
#pragma unroll
    for (int j = 0; j < Columns; ++j) {
      if (share.columns[j] < 0) break;
      T* const line = origin + share.columns[j] * to_.pitch;
#pragma unroll
      for (int i = 0; i < Rows; ++i)
        if (share.rows[i] >= 0) share.values[i][j] += line[share.rows[i]];
#pragma unroll
      for (int i = 0; i < Rows; ++i)
        if (share.rows[i] >= 0) line[share.rows[i]] = share.values[i][j];
    }
  }

  // Adds as many of the first pieces as have at most `Rows` rows for each thread, up to `Most`, and returns
  // their number.
  template <int Rows, int Most>
  __device__ int add_group(const Piece* pieces, int count) const {
    Share<Rows, 2 * Rows> shares[Most] = {};  // Or the unused ones would hold registers throughout.
    int taken = 0;
#pragma unroll
    for (int g = 0; g < Most; ++g) {
      if (g > 0 && (g >= count || pieces[g].extent() > Rows * Team::down)) break;
      load(shares[g], pieces[g], {0, 0});
      ++taken;
    }
#pragma unroll
    for (int g = 0; g < Most; ++g) {
      if (g >= taken) break;
      Team().sync();
      add_share(shares[g]);
    }
    return taken;
  }

  // It is one loop, so that the addresses of the columns hold no registers from one block to the next.
  __device__ void add_large(const Piece& piece) const {
    constexpr int rows = 4, columns = Budget / rows;
    const auto top = [&](int column) { return symmetric ? max(column + piece.shift, 0) : 0; };
    Team().sync();
#pragma unroll 1
    for (Place first{top(0), 0}; first.column < piece.columns;) {
      Share<rows, columns> share;
      load(share, piece, first);
      add_share(share);
      first.row += rows * Team::down;
      if (first.row < piece.rows) continue;
      first.column += columns * Team::across;
      first.row = top(first.column);
    }
  }

  const FrontView<T>& view_;
  Target<T> to_;
};

}  // namespace arborlu::detail::cuda
