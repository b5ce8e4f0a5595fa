// The fused kernel: a team assembles a small front in shared memory, and factors it in registers.
#include "CplusplusFactor/cuda/register_front.cuh"

namespace arborlu::detail::cuda {

template <class T, class Team>
constexpr int fused_shared_scalars = Team::size* Team::size + RegisterFront<T, Team>::shared_scalars;

// All of a child's entries are loaded before the first is added, which makes it one trip to memory.
template <bool symmetric, class T, class Team>
__device__ void add_child(const Team& team, const FrontView<T>& view, const Child& child, T* front, int ld) {
  int rows[Team::rows], columns[Team::columns];
  T values[Team::rows][Team::columns];
  const T* update = view.arena + child.update;
  const auto present = [&](int i, int j) {
    return team.row(i) < child.size && team.column(j) < child.size &&
           (!symmetric || team.row(i) >= team.column(j));
  };
#pragma unroll
  for (int i = 0; i < Team::rows; ++i)
    rows[i] = team.row(i) < child.size ? view.row_map[child.list + team.row(i)] : 0;
#pragma unroll
  for (int j = 0; j < Team::columns; ++j) {
    columns[j] = team.column(j) < child.size ? view.column_map[child.list + team.column(j)] : 0;
#pragma unroll
    for (int i = 0; i < Team::rows; ++i)
      values[i][j] = present(i, j) ? update[team.row(i) + team.column(j) * child.ld] : T(0);
  }
  team.sync();
#pragma unroll
  for (int j = 0; j < Team::columns; ++j) {
    if (j * Team::across >= child.size) break;
#pragma unroll
    for (int i = 0; i < Team::rows; ++i)
      if (present(i, j)) values[i][j] += front[rows[i] + columns[j] * ld];
#pragma unroll
    for (int i = 0; i < Team::rows; ++i)
      if (present(i, j)) front[rows[i] + columns[j] * ld] = values[i][j];
  }
}

template <bool symmetric, class T, class Team>
__device__ void factor_small_front(const Team& team, const FrontView<T>& view, const Front& f, T* shared) {
  const int m = f.size, s = f.pivots;
  Child child = f.children.size() > 0 ? view.children[f.children.begin] : Child{};
  for (int e = team.rank; e < m * m; e += Team::threads) shared[e] = 0;
  team.sync();
#pragma unroll 4
  for (Index slot = f.slots.begin + team.rank; slot < f.slots.end; slot += Team::threads)
    shared[view.places[slot].row + view.places[slot].column * m] = view.values[slot];
  for (Index c = f.children.begin; c < f.children.end; ++c) {
    const Child next = view.children[min(c + 1, f.children.end - 1)];
    add_child<symmetric>(team, view, child, shared, m);
    child = next;
  }
  team.sync();
  RegisterFront<T, Team> front(team, shared + Team::size * Team::size);
  front.for_entries([&](T& entry, int row, int column) {
    entry = row < m && column < m ? shared[row + column * m] : T(0);
  });
  front.template eliminate<symmetric>(
      view.pivoting, {view.arena + f.lower, view.arena + f.upper, f.ld, f.update_ld, m, s, f.first});
  T* update = view.arena + f.update;
  front.for_entries([&](T& entry, int row, int column) {
    if (column >= s && row >= (symmetric ? column : s) && row < m && column < m)
      update[(row - s) + (column - s) * f.update_ld] = entry;
  });
  team.sync();
}

// The register limit keeps a multiprocessor as full as its shared memory allows.
template <class T, class Team>
constexpr int fused_blocks = std::max(1, (Team::size <= 16 ? 1024
                                          : sizeof(T) <= 8 ? 512
                                                           : 256) /
                                             (sizeof(T) > 8 && Team::size <= 16 ? 2 : 1) /
                                             (Team::threads * Team::per_block));

template <bool symmetric, class T, class Team>
__global__ void __launch_bounds__(Team::threads* Team::per_block, fused_blocks<T, Team>)
    fused_kernel(const __grid_constant__ FrontView<T> view, Range runs, Index first_front) {
  const Team team;
  const Count run = Count{blockIdx.x} * Team::per_block + team.member;
  if (run >= runs.size()) return;
  const auto own = static_cast<Index>(run);
  const Range fronts = first_front != none
                           ? Range{first_front + own, first_front + own + 1}
                           : Range{view.run_start[runs.begin + own], view.run_start[runs.begin + own + 1]};
  T* shared = dynamic_shared<T>() + team.member * fused_shared_scalars<T, Team>;
  for (Index k = fronts.begin; k < fronts.end; ++k)
    factor_small_front<symmetric>(team, view, Front(view.fronts[k]), shared);
}

template <class T, int size_class, int Down, int Across>
void launch_fused(Queue queue, const FrontView<T>& view, const Batch& batch) {
  if constexpr (size_class < fused_classes<T>) {
    using Crew = Team<fused_sizes[size_class], Down, Across>;
    const Shape shape{blocks(divide_up(batch.runs.size(), Crew::per_block)), Crew::threads * Crew::per_block,
                      Crew::per_block * fused_shared_scalars<T, Crew> * sizeof(T)};
    launch(queue, shape,
           is_symmetric(view.pivoting.symmetry) ? fused_kernel<true, T, Crew> : fused_kernel<false, T, Crew>,
           view, batch.runs, batch.runs.size() == batch.fronts.size() ? batch.fronts.begin : none);
  }
}

template <class T>
void factor_fused(Queue queue, const FrontView<T>& view, const Batch& batch) {
  constexpr std::array launchers{launch_fused<T, 0, 4, 2>,  launch_fused<T, 1, 8, 4>,
                                 launch_fused<T, 2, 8, 4>,  launch_fused<T, 3, 8, 8>,
                                 launch_fused<T, 4, 16, 8>, launch_fused<T, 5, 16, 16>,
                                 launch_fused<T, 6, 32, 16>};
  launchers[batch.size_class](queue, view, batch);
}

#define INSTANTIATE(T) template void factor_fused(Queue, const FrontView<T>&, const Batch&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
