#include "CplusplusFactor/cuda/sweep_bundle.cuh"
#include "CplusplusFactor/cuda/sweep_strip.cuh"

namespace arborlu::detail::cuda {
namespace {

template <class T, bool forward>
__global__ void __launch_bounds__(sweep_threads, sizeof(T) > 8 ? 2 : 3)
    sweep_kernel(const __grid_constant__ WideSweep<T> sweep) {
  const SweepTask task = sweep.lists.tasks[blockIdx.x / sweep.lists.parts];
  await_earlier_kernels();
  task.members > 0 ? solve_bundle<forward>(sweep, task) : solve_strip<forward>(sweep, task);
}

}  // namespace

template <class T>
void run_sweep_tasks(Queue queue, const Sweep<T>& sweep, const SweepLists& lists, Index tasks, bool forward) {
  launch(queue,
         {blocks(Count{tasks} * lists.parts), sweep_threads,
          std::max(sizeof(BundleMemory<T>), sizeof(StripMemory<T>)), Start::early},
         forward ? sweep_kernel<T, true> : sweep_kernel<T, false>, {sweep, lists});
}

#define INSTANTIATE(T) template void run_sweep_tasks(Queue, const Sweep<T>&, const SweepLists&, Index, bool);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
