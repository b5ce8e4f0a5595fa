// The kernel that runs a list of tasks: fused fronts, and the tiles of the batched LU, TRSM and GEMM.
//
// A tile is assembled in shared memory, takes the products of all earlier pivots as their tiles arrive, and
// is then factored, solved or stored. Blocks start in the order of their numbers, which CUB's single-pass
// scan relies on too, so a task only ever waits for one that is running.
#include "CplusplusFactor/cuda/register_front.cuh"
#include "CplusplusFactor/cuda/shared_front.cuh"
#include "CplusplusFactor/cuda/tile_product.cuh"
#include "CplusplusFactor/cuda/triangle.cuh"

namespace arborlu::detail::cuda {
namespace {

using BlockTeam = Team<16, 8>;
using WarpTeam = Team<8, 4>;

constexpr int tile_pitch = front_pitch(tile_side);
constexpr Index rough_depth = 256;  // Shorter products gain too little from being rough.

// This follows the briefs in shared memory. The tile or the front comes next, and later gives way to a
// product's operands or a triangle.
template <class T>
struct alignas(16) Header {
  Piece pieces[warp_size];
  Signal signals[warp_size];  // Of the pieces.
  PanelMemory<T> panel;
  Index listed_children;  // Counted from the last.
  int piece_count;
  Range ready;  // The pieces to be added next.
  bool is_last;
  TileRows rows;         // Of a panel.
  int arrived;           // The earlier pivots that are known to be done for both operands.
  int diagonal_arrived;  // Those of a panel's diagonal tile.

  __device__ T* entries() { return reinterpret_cast<T*>(this + 1); }
};

// The description of a block's work, or of each warp's if they take fronts of their own. It lies in shared
// memory, since registers are short and each wait empties the L1 cache.
template <class T>
struct Brief {
  Task task;
  Node node;
  Front front;
  LuOp<T> diagonal;
  TrsmOp<T> panel;
  GemmOp<T> update;
  Index place;  // Of the front in the plan.

  __device__ bool is_whole() const { return task.kind <= TaskKind::run; }
  __device__ bool is_awaited() const { return node.awaited > 0 && place + 1 == node.fronts.end; }
};

template <class T>
std::size_t shared_bytes(Index largest) {
  return warps_in_task * sizeof(Brief<T>) +
         std::max({sizeof(Header<T>) + TileProduct<T, true>::shared_bytes,
                   sizeof(Header<T>) + sizeof(SharedTriangle<T>),
                   sizeof(Header<T>) +
                       sizeof(T) * front_pitch(std::max(largest, tile_side)) * std::max(largest, tile_side),
                   warps_in_task * sizeof(WarpMemory<T, warp_front>)});
}

// The whole warp reads an object, one word to a lane, and later stores it.
template <class Object>
class Words {
 public:
  static_assert(sizeof(Object) <= warp_size * sizeof(int));

  __device__ explicit Words(const Object* from, bool wanted = true)
      : wanted_(wanted && lane_ * sizeof(int) < sizeof(Object)),
        word_(wanted_ ? reinterpret_cast<const int*>(from)[lane_] : 0) {}
  __device__ void store(Object& to) const {
    if (wanted_) memcpy(reinterpret_cast<int*>(&to) + lane_, &word_, sizeof(int));
  }

 private:
  int lane_ = fresh_thread() % warp_size;
  bool wanted_;
  int word_;
};

// One warp calls this, for the task or for one of the runs that its warps take.
template <class T>
__device__ void read_brief(const FrontView<T>& view, const TaskView<T>& list, const Task& task, int own,
                           Brief<T>& brief) {
  const Words node(list.nodes + task.node + own);
  const Index place = own == 0 ? task.front : list.nodes[task.node + own].fronts.begin;
  const Words front(view.fronts + place);
  const Words diagonal(list.diagonals + task.block, task.kind == TaskKind::diagonal);
  const bool solves = task.kind == TaskKind::panel;
  const int part = !solves || task.row > task.column ? 0 : task.column < view.fronts[place].pivots ? 1 : 2;
  const Words panel(list.panels + Count{task.block} * trsm_per_block + part, solves);
  const Words update(list.updates + Count{task.block} * gemm_per_block, task.kind == TaskKind::update);
  if (fresh_thread() % warp_size == 0) {
    brief.task = task;
    brief.place = place;
  }
  node.store(brief.node);
  front.store(brief.front);
  diagonal.store(brief.diagonal);
  panel.store(brief.panel);
  update.store(brief.update);
}

// What follows the briefs in shared memory.
template <class Object, class T>
__device__ Object* memory_as() {
  return reinterpret_cast<Object*>(dynamic_shared<Brief<T>>() + warps_in_task);
}

// The relay of a front that one warp takes.
template <class T>
struct WarpRelay {
  const TaskView<T>& list;

  __device__ Signal signal_of(Index child) const { return list.signals[child]; }
  __device__ int await(Signal& signal, int known) const {
    poll(list.counters, signal);
    return await_signals(list.counters, signal, known);
  }
  __device__ void pass_on() const {
    const Brief<T>& brief = dynamic_shared<Brief<T>>()[fresh_thread() / warp_size];
    if (!brief.is_awaited()) return;
    __syncwarp();
    if (fresh_thread() % warp_size == 0) raise_count(list.counters + brief.node.counters, 1);
  }
};

// Takes a tile, or a fused front that is too large for a warp.
template <class T, bool symmetric>
class BlockRunner {
 public:
  __device__ BlockRunner(const FrontView<T>& view, const TaskView<T>& list, bool rough)
      : view_(view), list_(list), rough_(rough) {}

  // Tiles and fronts share one assembly and one elimination, which keeps the code small.
  __device__ void run() const {
    const Front& f = brief_.front;
    assemble(f, is_whole());
    if (is_whole() || finish_tile(f)) eliminate(f, is_whole());
  }

 private:
  __device__ bool is_whole() const { return brief_.is_whole(); }
  __device__ bool is_in_upper() const {
    return !symmetric && task_.row < brief_.front.pivots && task_.column >= brief_.front.pivots;
  }
  __device__ static Header<T>& header() { return *memory_as<Header<T>, T>(); }
  __device__ static T& tile(int row, int column) { return header().entries()[row + column * tile_pitch]; }

  // The pivots whose products the tile takes.
  __device__ Index depth() const {
    return task_.kind == TaskKind::assembly ? 0 : min(min(task_.row, task_.column), brief_.front.pivots);
  }

  __device__ int* progress(int strip, bool of_upper) const {
    return list_.counters + brief_.node.counters + 1 + 2 * strip + (of_upper && !symmetric ? 1 : 0);
  }
  __device__ int* diagonal_progress() const {
    return progress(min(task_.row_strip, task_.column_strip), false);
  }

  // The last thread does it, since the first may be about to wait.
  __device__ static void raise_after_sync(int* counter, int step) {
    __syncthreads();
    if (fresh_thread() == tile_threads - 1 && step > 0) raise_count(counter, step);
  }

  // The first warp lists the pieces of the next 32 children, from the last backwards.
  __device__ void list_pieces() const {
    const int lane = fresh_thread();
    const bool whole = is_whole();
    const Range children{brief_.front.children.begin, brief_.front.children.end - header().listed_children};
    Piece piece{};
    Signal signal{};
    if (const Index c = children.end - 1 - lane; c >= children.begin) {
      const Child child = view_.children[c];
      signal = list_.signals[c];
      const auto cut = [&](const Index* cuts, int strip) {
        return whole ? Range{0, child.size} : Range{cuts[child.cuts + strip], cuts[child.cuts + strip + 1]};
      };
      const Range rows = cut(list_.row_cuts, task_.row_strip),
                  columns = cut(list_.column_cuts, task_.column_strip);
      poll(list_.counters, signal);
      piece = Piece::of(child, rows, columns);
    }
    const bool present = piece.rows > 0 && piece.columns > 0;
    const unsigned all = __ballot_sync(whole_warp, present);
    if (const int place = __popc(all & ((1U << lane) - 1)); present) {
      header().pieces[place] = piece;
      header().signals[place] = signal;
    }
    __syncwarp();
    if (lane == 0) {
      header().listed_children += warp_size;
      header().piece_count = __popc(all);
      header().ready = {0, 0};
    }
    __syncwarp();
  }

  // The first warp waits for one more piece than are done.
  __device__ void await_pieces() const {
    const int lane = fresh_thread(), count = header().piece_count, done = header().ready.end;
    Signal signal = lane < count ? header().signals[lane] : Signal{};
    const int arrived = min(await_signals(list_.counters, signal, done), count);
    header().signals[lane] = signal;
    __syncwarp();
    if (lane > 0) return;
    header().ready = {done, arrived};
    header().is_last = arrived == count && header().listed_children >= brief_.front.children.size();
  }

  // One warp waits until both operands have `least` pivots. Products are cut only between whole chunks, so
  // that the timing changes no bit.
  __device__ void await_operands(Index least) const {
    constexpr int chunk = TileProduct<T, symmetric>::depth;
    const int lane = fresh_thread() % warp_size;
    const int seen =
        lane > 2
            ? 0
            : await_count(lane == 2 ? diagonal_progress()
                                    : progress(lane == 1 ? task_.column_strip : task_.row_strip, lane == 1),
                          lane == 2 ? 0 : least);
    const int both = min(shuffle(seen, 0), shuffle(seen, 1));
    if (lane == 2) {
      header().arrived = both >= depth() ? depth() : both / chunk * chunk;
      header().diagonal_arrived = seen - depth();
    }
  }

  __device__ Target<T> target() const {
    return {header().entries(), is_whole() ? front_pitch(brief_.front.size) : tile_pitch,
            is_whole() ? Place{0, 0} : Place{task_.row, task_.column}};
  }

  // Ends with a sync. Its state is in shared memory, since the loads of a piece need all the registers.
  __device__ void assemble(const Front& f, bool whole) const {
    using BlockScatter = Scatter<T, BlockTeam, symmetric, loads_in_flight<T>, fused_sizes.back()>;
    const EntryRange slots = whole                ? f.slots
                             : task_.tile == none ? EntryRange{}
                                                  : list_.tile_slots[task_.tile];
    struct alignas(16) Word {
      int parts[4];
    };
    const int words = target().pitch * (whole ? f.size : tile_side) * static_cast<int>(sizeof(T)) / 16;
    for (int w = fresh_thread(); w < words; w += tile_threads)
      reinterpret_cast<Word*>(header().entries())[w] = {};
    if (whole || task_.kind == TaskKind::diagonal)
      SharedFront<T, symmetric>::read_kinds(view_.pivoting, header().panel, f.first + (whole ? 0 : task_.row),
                                            whole ? f.pivots : task_.rows);
    if (fresh_thread() == 0) header().listed_children = header().piece_count = header().ready.end = 0;
    __syncthreads();
    if (fresh_thread() / warp_size == 1 && !whole) await_operands(0);
    if (const int idle = f.children.size() > 0 ? warp_size : 0; fresh_thread() >= idle)
      BlockScatter(view_, target()).place_slots(slots, tile_threads - idle);
#pragma unroll 1
    for (bool is_last = false; !is_last;) {
      const int warp = fresh_thread() / warp_size;
      if (warp == 0 && header().ready.end == header().piece_count) list_pieces();
      await_earlier_bands(view_, warp == 2 && f.children.size() > 0);
      if (warp == 0) await_pieces();
      __syncthreads();
      BlockScatter(view_, target()).add(header().pieces + header().ready.begin, header().ready.size());
      is_last = header().is_last;
      __syncthreads();
    }
  }

  // Returns whether the tile is a diagonal one, which is then still to be factored.
  __device__ bool finish_tile(const Front& f) const {
    if (depth() > 0 || task_.kind >= TaskKind::update) {
      Square<T> sum;
      sum.for_entries([](T& entry, int row, int column) { entry = tile(row, column); });
      subtract_products(sum, f);
      if (task_.kind >= TaskKind::update) {
        store(sum, f);
        return false;
      }
      __syncthreads();
      sum.for_entries([](const T& entry, int row, int column) { tile(row, column) = entry; });
      __syncthreads();
    }
    if (task_.kind == TaskKind::panel) solve(f);
    return task_.kind == TaskKind::diagonal;
  }

  __device__ TileProduct<T, symmetric> product_for(const Front& f) const {
    GemmOp<T> op;
    if (task_.kind == TaskKind::update) {
      op = brief_.update;
      op.a += task_.row - f.pivots;
      op.b += task_.column - f.pivots;
    } else {
      const bool in_upper = is_in_upper();
      op.a = view_.arena + f.lower + task_.row;
      op.a_ld = f.ld;
      op.b_transposed = !symmetric && !in_upper;
      op.b = view_.arena + (op.b_transposed ? f.lower + Count{task_.column} * f.ld
                                            : f.upper + task_.column - (in_upper ? f.pivots : 0));
      op.b_ld = in_upper ? f.update_ld : f.ld;
    }
    const bool scales = symmetric && f.upper == f.lower;
    return {
        header().entries(),
        {op.a, op.a_ld, task_.rows, Layout::words},
        {op.b, op.b_ld, task_.columns, !symmetric && op.b_transposed ? Layout::transposed : Layout::words},
        scales ? view_.pivoting.diagonal + f.first : nullptr,
        scales && is_hermitian(view_.pivoting.symmetry)};
  }

  // Takes as many pivots at a time as have arrived.
  __device__ void subtract_products(Square<T>& sum, const Front& f) const {
    constexpr int chunk = TileProduct<T, symmetric>::depth;
    const TileProduct<T, symmetric> product = product_for(f);
    const bool wanted = sum.first_row() < task_.rows && sum.first_column() < task_.columns &&
                        (!symmetric || task_.row > task_.column || sum.first_row() >= sum.first_column());
    const Index depth = this->depth();
#pragma unroll 1
    for (Index done = 0; done < depth;) {
      if (fresh_thread() < warp_size && header().arrived == done) await_operands(min(done + chunk, depth));
      __syncthreads();
      const Range inner{done, header().arrived};
      product.start(inner);
      product.subtract_from(sum, inner, wanted, rough_ && depth >= rough_depth);
      done = inner.end;
    }
  }

  // Stores a tile of the update, or any tile of a dense front.
  __device__ void store(Square<T>& sum, const Front& f) const {
    const bool packed = symmetric && f.packing == Packing::packed;
    const int ld = task_.column < f.pivots ? f.ld : f.update_ld, first = task_.column - f.pivots;
    const int row_step = is_in_upper() ? ld : 1, column_step = is_in_upper() ? 1 : ld;
    const auto skipped = [&](int j) { return left_out<unsigned>(first + j, Packing::packed); };
    T* const corner = address_in(view_.arena, f, task_.row, task_.column);
#pragma unroll
    for (int j = 0; j < Square<T>::columns; ++j) {
      const int column = sum.column(j);
      T* const line =
          corner + (column * column_step - (packed ? static_cast<int>(skipped(column) - skipped(0)) : 0));
      const int top = symmetric && task_.row == task_.column ? column : 0,
                end = column < task_.columns ? task_.rows : 0;
#pragma unroll
      for (int i = 0; i < Square<T>::rows; ++i)
        if (sum.row(i) >= top && sum.row(i) < end)
          *offset(line, sum.row(i), symmetric ? 1 : row_step) = sum.c[i][j];
    }
    if (brief_.is_awaited()) raise_after_sync(list_.counters + brief_.node.counters, 1);
  }

  __device__ void solve(const Front& f) const {
    const bool of_upper = !symmetric && task_.row < task_.column;
    const TrsmOp<T>& op = brief_.panel;
    Rows<T> x;
    x.for_entries([&](T& entry, int row, int column) {
      entry = column >= op.n ? T(0) : of_upper ? tile(column, row) : tile(row, column);
    });
    const auto await_diagonal = [&](int pivots) {
      if (header().diagonal_arrived < op.n)
        header().diagonal_arrived = await_count(diagonal_progress(), depth() + pivots) - depth();
    };
    const auto raise = [&](int columns) {
      raise_after_sync(progress(max(task_.row_strip, task_.column_strip), task_.row < task_.column), columns);
    };
    if (fresh_thread() == 0) {
      await_diagonal(min(op.n, half_side));
      header().rows = {max(task_.row, task_.column) - (is_in_upper() ? f.pivots : depth() + op.n),
                       of_upper ? task_.columns : task_.rows, header().diagonal_arrived < op.n};
    }
    __syncthreads();
    auto& triangle = *reinterpret_cast<SharedTriangle<T>*>(header().entries());
    raise(solve_tile<symmetric>(view_.pivoting, op, triangle, x, header().rows, [&](int stored) {
      raise(stored);
      if (fresh_thread() == 0) await_diagonal(op.n);
      __syncthreads();
    }));
  }

  // Whoever waits for this task is told as soon as what it needs is stored.
  __device__ void eliminate(const Front& f, bool whole) const {
    const LuOp<T> op = whole ? LuOp<T>{view_.arena + f.lower, f.pivots, f.ld, f.first} : brief_.diagonal;
    const int size = whole ? f.size : op.n;
    const SharedFront<T, symmetric> front(view_.pivoting, header().panel, header().entries(),
                                          whole ? front_pitch(size) : tile_pitch, size, op.n, op.position,
                                          {op.a, view_.arena + f.upper, op.ld, f.update_ld});
    // The first half of a diagonal tile is passed on early if two more rounds are sure to follow.
    const int early = !whole && op.n > half_side + 8 ? half_side : 0;
    front.eliminate([&](Range done) {
      if (done.begin >= early || done.end < early) return;
      // The block that holds the last of them may reach further.
      for (int k = fresh_thread() % warp_size; k < done.end; k += warp_size) front.store_pivot(k);
      __syncwarp();
      if (fresh_thread() % warp_size == 0) raise_count(diagonal_progress(), half_side);
    });
    front.store_update(f, view_.arena);
    if (whole && brief_.is_awaited()) raise_after_sync(list_.counters + brief_.node.counters, 1);
    if (const int k = early + fresh_thread(); k < op.n) front.store_pivot(k);
    if (!whole) raise_after_sync(diagonal_progress(), op.n - early);
  }

  const FrontView<T>& view_;
  const TaskView<T>& list_;
  const Brief<T>& brief_ = *dynamic_shared<Brief<T>>();
  const Task& task_ = brief_.task;
  bool rough_;
};

template <bool symmetric, class T>
__global__ void __launch_bounds__(tile_threads, resident_tiles<T>)
    task_kernel(const __grid_constant__ FrontView<T> view, const __grid_constant__ TaskView<T> list,
                bool rough) {
  if (!begin_job(view.start)) return;
  const Task task = list.tasks[blockIdx.x];
  const bool by_warps = task.kind == TaskKind::warps;
  const auto warp = [] { return fresh_thread() / warp_size; };
  const auto brief = [&]() -> Brief<T>& { return dynamic_shared<Brief<T>>()[by_warps ? warp() : 0]; };
  const auto sync = [&] { by_warps ? __syncwarp() : __syncthreads(); };
  if (by_warps && warp() >= task.rows) return;
  if (by_warps || warp() == 0) read_brief(view, list, task, warp(), brief());
  for (;;) {
    sync();
    // The method depends on the front's size alone, so that every plan gives the same bits.
    if (!brief().is_whole() || brief().front.size > warp_front)
      BlockRunner<T, symmetric>(view, list, rough).run();
    else if (by_warps || warp() == 0)
      factor_small_front<symmetric, loads_in_flight<T>, WarpTeam>(
          view, brief().front, memory_as<WarpMemory<T, warp_front>, T>()[warp()], WarpRelay<T>{list});
    const Index next = brief().place + 1;
    if (next >= brief().node.fronts.end) return;
    sync();
    if (!by_warps && warp() > 0) continue;
    Words(view.fronts + next).store(brief().front);
    if (fresh_thread() % warp_size == 0) brief().place = next;
  }
}

}  // namespace

template <class T>
void run_tasks(Queue queue, const FrontView<T>& view, const TaskView<T>& list, bool rough) {
  launch(queue, shape_of_job(view.start, list.count, tile_threads, shared_bytes<T>(list.largest)),
         is_symmetric(view.pivoting.symmetry) ? task_kernel<true, T> : task_kernel<false, T>, view, list,
         rough);
}

ARBORLU_INSTANTIATE(run_tasks);

}  // namespace arborlu::detail::cuda
