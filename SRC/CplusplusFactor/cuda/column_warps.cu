// The tasks of a one-column sweep that take one warp each.
#include "CplusplusFactor/cuda/column_mail.cuh"
#include "CplusplusFactor/cuda/column_substitute.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 128, warps = threads / warp_size;
constexpr int piece_registers = piece_rows / warp_size;

static_assert(warp_pivots <= warp_size);

__device__ int lane_index() { return thread_index() % warp_size; }

// Starts loading a column-major block into the L2 cache.
template <class T>
__device__ void prefetch(const T* block, int rows, int columns, int ld) {
  constexpr int line = 128 / sizeof(T);
  if (rows <= 0) return;
  for (int c = lane_index(); c < columns; c += warp_size)
#pragma unroll 1
    for (int r = 0; r < rows + line - 1; r += line)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(offset(block, c, ld) + min(r, rows - 1)));
}

template <class T>
__device__ void prefetch_panel(const ColumnSweep<T>& s, const Front& f, Range rows) {
  const Strided<T> panel = s.panel(f);
  prefetch(&panel(rows.begin, 0), rows.size(), f.pivots, static_cast<int>(panel.column_step));
}

template <class T>
__device__ T inverse_diagonal(const Sweep<T>& s, const Front& f, int i) {
  return s.upper && i < f.pivots ? reciprocal(*offset(s.arena + f.lower, i, f.ld + 1)) : T(1);
}

// A front of at most `Lanes` rows, or none, for each group of that many lanes. A lane has one row.
template <int Lanes, bool forward, class T>
__device__ void solve_side_by_side(const ColumnSweep<T>& s, Index front) {
  const Front f = front == none ? Front{} : s.fronts[front];
  const int i = lane_index() % Lanes, first_lane = lane_index() - i, m = f.size, pivots = f.pivots;
  const int steps = __reduce_max_sync(whole_warp, forward ? pivots : m);
  const bool solves = i < pivots, updates = !solves && i < m;
  const Strided<T> triangle = s.triangle(f), panel = s.panel(f);
  const Range slots = forward && i < m ? s.inbox_of(f, i) : Range{};
  const Index target[1] = {updates ? (forward ? s.inbox_slots : s.list)[f.list + i - pivots] : none};
  T value = solves ? s.x[f.first + i] : T(0);

  // The lane's row of the factor going forward, and its column going backward.
  const Range wanted = forward ? Range{0, i < m ? min(i, pivots) : 0} : Range{i + 1, solves ? m : 0};
  const T* near = !forward ? &triangle(0, i) : solves ? &triangle(i, 0) : &panel(i - pivots, 0);
  const T* far = &panel(-pivots, i);
  const auto step = static_cast<int>(!forward ? triangle.row_step : (solves ? triangle : panel).column_step);
  T entries[Lanes] = {};
#pragma unroll
  for (int k = 0; k < Lanes; ++k) {
    if (k % 2 == 0 && k >= steps) break;
    if (k >= wanted.begin && k < wanted.end)
      entries[k] = *(forward || k < pivots ? offset(near, k, step) : global(far) + k);
  }
  const T scale = inverse_diagonal(s, f, i);

  if constexpr (forward) {
    add_letters<1>(&value, s.inbox + f.inbox, &slots);
  } else {
    T known[1];
    s.collect_solution(known, target);
    if (updates) value = known[0];
  }
#pragma unroll
  for (int turn = 0; turn < Lanes - 1; ++turn) {
    const int k = forward ? turn : Lanes - 1 - turn;
    if (k >= steps) continue;
    const T known = shuffle(value * scale, first_lane + k);
    if (k >= wanted.begin && k < wanted.end) value = minus_product(value, entries[k], known);
  }
  if (solves) s.publish(f.first + i, value * scale, !forward && f.children.size() > 0);
  if (forward && updates) s.send(f, target[0], value);
}

// Some rows of a front, going forward. They start with what the children sent.
template <class T, int Rows>
struct ForwardRows {
  T value[Rows];
  Range slots[Rows];
  Index target[Rows];  // The slot in the parent's inbox, or none for a pivot.

  __device__ ForwardRows(const ColumnSweep<T>& s, const Front& f, Range rows) {
#pragma unroll
    for (int r = 0, i = rows.begin + lane_index(); r < Rows; ++r, i += warp_size) {
      slots[r] = i < rows.end ? s.inbox_of(f, i) : Range{};
      target[r] = i < rows.end && i >= f.pivots ? s.inbox_slots[f.list + i - f.pivots] : none;
      value[r] = i < f.pivots ? s.x[f.first + i] : T(0);
    }
  }
  __device__ void receive(const ColumnSweep<T>& s, const Front& f) {
    add_letters<Rows>(value, s.inbox + f.inbox, slots);
  }
  __device__ void send(const ColumnSweep<T>& s, const Front& f) const {
#pragma unroll
    for (int r = 0; r < Rows; ++r)
      if (target[r] != none) s.send(f, target[r], value[r]);
  }
};

// The first m rows of a front: all of them, or only its pivots, which its pieces then wait for.
template <int Rows, class T>
__device__ void solve_forward(const ColumnSweep<T>& s, const Front& f, int m) {
  ForwardRows<T, Rows> rows(s, f, {0, m});
  T scale[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) scale[r] = inverse_diagonal(s, f, lane_index() + r * warp_size);
  rows.receive(s, f);
  substitute<Rows, true>(s.triangle(f), s.panel(f), f.pivots, m, rows.value, scale);
  rows.send(s, f);
#pragma unroll
  for (int r = 0, i = lane_index(); r < Rows; ++r, i += warp_size)
    if (i < f.pivots) s.publish(f.first + i, rows.value[r] * scale[r], m < f.size);
}

template <class T>
__device__ void forward_piece(const ColumnSweep<T>& s, const Front& f, Range piece) {
  constexpr int batch = sizeof(T) > 8 ? 4 : 8;
  ForwardRows<T, piece_registers> rows(s, f, {f.pivots + piece.begin, f.pivots + piece.end});
  rows.receive(s, f);
  const Strided<T> panel = s.panel(f).from(piece.begin + lane_index(), 0);
  T known[1];
  collect(known,
          [&](int) { return lane_index() < f.pivots ? s.mail.solution + f.first + lane_index() : nullptr; });
#pragma unroll 1
  for (int first = 0; first < f.pivots; first += batch) {
    T entries[batch][piece_registers];
#pragma unroll
    for (int b = 0; b < batch; ++b)
#pragma unroll
      for (int r = 0; r < piece_registers; ++r)
        entries[b][r] =
            first + b < f.pivots && rows.target[r] != none
                ? offset(panel.values, first + b, static_cast<int>(panel.column_step))[r * warp_size]
                : T(0);
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const T x = shuffle(known[0], first + b);
#pragma unroll
      for (int r = 0; r < piece_registers; ++r)
        rows.value[r] = minus_product(rows.value[r], entries[b][r], x);
    }
  }
  rows.send(s, f);
}

// Sums each of `Width` values over the warp, and gives lane l the sum of value l % Width. Each exchange
// halves the number of values that a lane still has.
template <int Width, class T>
__device__ T sum_over_warp(T (&parts)[Width]) {
  const int lane = lane_index();
#pragma unroll
  for (int half = Width / 2; half > 0; half /= 2) {
    const bool upper = (lane & half) != 0;
#pragma unroll
    for (int c = 0; c < Width / 2; ++c)
      if (c < half)
        parts[c] =
            (upper ? parts[c + half] : parts[c]) + shuffle(upper ? parts[c] : parts[c + half], lane ^ half);
  }
#pragma unroll
  for (int distance = Width; distance < warp_size; distance *= 2)
    parts[0] += shuffle(parts[0], lane ^ distance);
  return parts[0];
}

// Multiplies some rows of a panel, transposed, by minus the solution in those rows. Lane k % 32 calls
// take(k, sum) for pivot k.
template <int Rows, class T, class Take>
__device__ void multiply_backward(const ColumnSweep<T>& s, const Front& f, Range rows, Take take) {
  constexpr int batch = (Rows < 3 ? 8 : 4) / (sizeof(T) > 8 ? 2 : 1);
  Index positions[Rows];
#pragma unroll
  for (int r = 0, j = rows.begin + lane_index(); r < Rows; ++r, j += warp_size)
    positions[r] = j < rows.end ? s.list[f.list + j] : none;
  T known[Rows];
  s.collect_solution(known, positions);
  const Strided<T> panel = s.panel(f).from(rows.begin + lane_index(), 0);
#pragma unroll 1
  for (int first = 0; first < f.pivots; first += batch) {
    T entries[batch][Rows], parts[batch] = {};
#pragma unroll
    for (int b = 0; b < batch; ++b)
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        entries[b][r] =
            first + b < f.pivots && positions[r] != none
                ? offset(panel.values, first + b, static_cast<int>(panel.column_step))[r * warp_size]
                : T(0);
#pragma unroll
    for (int b = 0; b < batch; ++b)
#pragma unroll
      for (int r = 0; r < Rows; ++r) parts[b] = minus_product(parts[b], entries[b][r], known[r]);
    const T sum = sum_over_warp(parts);
    const int k = first + lane_index() % batch;
    if (k % warp_size == lane_index() && k < f.pivots) take(k, sum);
  }
}

// Solves a front's pivots going backward. Its panel is multiplied here, or else by pieces that leave `sums`.
template <int Rows, class T>
__device__ void solve_backward(const ColumnSweep<T>& s, const Front& f, const T* sums) {
  T value[Rows], scale[Rows];
#pragma unroll
  for (int r = 0, i = lane_index(); r < Rows; ++r, i += warp_size) {
    value[r] = i < f.pivots ? s.x[f.first + i] : T(0);
    scale[r] = inverse_diagonal(s, f, i);
  }
  if (Rows == 1 && sums != nullptr) {
    const Index pieces = divide_up(f.updates(), piece_rows), i = lane_index();
    const Range slots = i < f.pivots ? Range{i * pieces, (i + 1) * pieces} : Range{};
    add_letters<1>(value, sums, &slots);
  } else {
    multiply_backward<Rows>(s, f, {0, f.updates()}, [&](int k, T sum) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) value[r] += k / warp_size == r ? sum : T(0);
    });
  }
  if (Rows == 1 || f.pivots <= warp_size)
    substitute<1, false>(s.triangle(f), {}, f.pivots, f.pivots, value, scale);
  else
    substitute<Rows, false>(s.triangle(f), {}, f.pivots, f.pivots, value, scale);
#pragma unroll
  for (int r = 0, i = lane_index(); r < Rows; ++r, i += warp_size)
    if (i < f.pivots) s.publish(f.first + i, value[r] * scale[r], f.children.size() > 0);
}

template <bool forward, class T>
__device__ void run_piece(const ColumnSweep<T>& s, const Front& f, const WarpTask& task) {
  const Index number = task.items[2];
  const Range rows{number * piece_rows, min((number + 1) * piece_rows, f.updates())};
  prefetch_panel(s, f, rows);
  if constexpr (forward) {
    forward_piece(s, f, rows);
  } else {
    T* sums = s.mail.sums + task.items[1] + number;
    const Index pieces = divide_up(f.updates(), piece_rows);
    multiply_backward<piece_registers>(s, f, rows,
                                       [&](int k, T sum) { Letter<T>::post(sums + k * pieces, sum); });
  }
}

// A whole front or a triangle.
template <bool forward, class T>
__device__ void run_front(const ColumnSweep<T>& s, const Front& f, const WarpTask& task) {
  const bool whole = task.job == Job::whole;
  const int m = whole ? f.size : f.pivots;
  prefetch(s.arena + f.lower, s.upper ? f.pivots : m, f.pivots, f.ld);
  if (whole && s.upper) prefetch_panel(s, f, {0, f.updates()});
  const auto solve = [&]<int Rows>(std::integral_constant<int, Rows>) {
    if constexpr (forward)
      solve_forward<Rows>(s, f, m);
    else
      solve_backward<Rows>(s, f, whole ? nullptr : s.mail.sums + task.items[1]);
  };
  constexpr int most_registers = divide_up(fused_sizes[fused_classes<T> - 1], warp_size);
  const int rows = forward || !whole ? m : max(f.pivots, f.updates());
  if (rows <= warp_size)
    solve(std::integral_constant<int, 1>());
  else if (most_registers == 2 || rows <= 2 * warp_size)
    solve(std::integral_constant<int, 2>());
  else
    solve(std::integral_constant<int, most_registers>());
}

template <class T, bool forward>
__global__ void __launch_bounds__(threads, sizeof(T) > 8 ? 4 : 6)
    column_warps_kernel(const __grid_constant__ ColumnSweep<T> sweep, const WarpTask* tasks, Index count,
                        bool waits) {
  begin_in_order(waits);
  if (const Index number = static_cast<Index>(blockIdx.x) * warps + thread_index() / warp_size;
      number < count) {
    const WarpTask* own = tasks + (forward ? number : count - 1 - number);
    const WarpTask task = *own;
    const Index eighth = own->items[lane_index() / 8];
    if (task.job == Job::up_to_8) {
      solve_side_by_side<8, forward>(sweep, eighth);
    } else if (task.job == Job::up_to_16) {
      solve_side_by_side<16, forward>(sweep, lane_index() < 16 ? task.items[0] : task.items[1]);
    } else {
      const Front front = sweep.fronts[task.items[0]];
      task.job == Job::piece ? run_piece<forward>(sweep, front, task)
                             : run_front<forward>(sweep, front, task);
    }
  }
  end_in_order();
}

}  // namespace

template <class T>
void run_warp_tasks(Queue queue, bool waits, const Sweep<T>& sweep, const Mail<T>& mail,
                    std::span<const WarpTask> tasks, bool forward) {
  const auto count = static_cast<Index>(tasks.size());
  launch(queue, {blocks(divide_up(count, warps)), threads, 0, Start::early},
         forward ? column_warps_kernel<T, true> : column_warps_kernel<T, false>, {sweep, mail}, tasks.data(),
         count, waits);
}

ARBORLU_INSTANTIATE(run_warp_tasks);

}  // namespace arborlu::detail::cuda
