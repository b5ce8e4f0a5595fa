// The kernels for a crowd of fronts that each take a warp, or part of one.
#include "CplusplusFactor/cuda/register_front.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 128;

// The blocks that a multiprocessor should have registers for.
template <class T, int Size>
constexpr int resident_blocks = (Size <= 16 ? 8 : 4) / (sizeof(T) > 8 ? 2 : 1);

// In a crowd, the children and the parent of each run belong to other bands.
struct NoRelay {
  __device__ static Signal signal_of(Index /*child*/) { return {}; }
  __device__ static int await(Signal& /*signal*/, int /*known*/) { return warp_size; }
  __device__ static void pass_on() {}
};

template <bool symmetric, class T, class Team, int Size>
__global__ void __launch_bounds__(threads, resident_blocks<T, Size>)
    fused_kernel(const __grid_constant__ FrontView<T> view, Range runs, Index first_front) {
  constexpr int loads = Size <= 16 ? 12 : loads_in_flight<T>;
  const int member = thread_index() / Team::threads;
  const Count run = Count{blockIdx.x} * (threads / Team::threads) + member;
  if (!begin_job(view.start) || run >= runs.size()) return;
  const auto own = static_cast<Index>(run);
  const Range fronts = first_front != none
                           ? Range{first_front + own, first_front + own + 1}
                           : Range{view.run_start[runs.begin + own], view.run_start[runs.begin + own + 1]};
  auto& memory = dynamic_shared<WarpMemory<T, Size>>()[member];
  for (Index k = fronts.begin; k < fronts.end; ++k) {
    factor_small_front<symmetric, loads, Team>(view, Front(view.fronts[k]), memory, NoRelay());
    Team().sync();
  }
}

template <class T, class Team, int Size>
void launch_fused(Queue queue, const FrontView<T>& view, const Batch& batch) {
  constexpr int teams = threads / Team::threads;
  launch(queue,
         shape_of_job(view.start, divide_up(batch.runs.size(), teams), threads,
                      teams * sizeof(WarpMemory<T, Size>)),
         is_symmetric(view.pivoting.symmetry) ? fused_kernel<true, T, Team, Size>
                                              : fused_kernel<false, T, Team, Size>,
         view, batch.runs, batch.runs.size() == batch.fronts.size() ? batch.fronts.begin : none);
}

}  // namespace

template <class T>
void factor_fused(Queue queue, const FrontView<T>& view, const Batch& batch) {
  constexpr std::array launchers{launch_fused<T, Team<4, 2>, fused_sizes[0]>,
                                 launch_fused<T, Team<8, 4>, fused_sizes[1]>,
                                 launch_fused<T, Team<8, 4>, fused_sizes[2]>};
  launchers.at(batch.size_class)(queue, view, batch);
}

ARBORLU_INSTANTIATE(factor_fused);

}  // namespace arborlu::detail::cuda
