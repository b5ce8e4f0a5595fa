#include "CplusplusFactor/cuda/inspection.h"
#include "CplusplusFactor/cuda/launch.cuh"
#include "device/cuda/cuda_device.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr Count resident_blocks = 4;  // Of each multiprocessor. More would slow the last fronts down.

template <class T>
__global__ void __launch_bounds__(threads)
    inspection_kernel(const __grid_constant__ Inspection<T> inspection) {
  const Count first = Count{blockIdx.x} * threads + threadIdx.x, step = Count{gridDim.x} * threads;
  Maxima found{};
  for (Count i = first; i < inspection.transversal.rows; i += step)
    inspection.transversal(static_cast<Index>(i), 0, found);
  for (Count k = first; k < inspection.asymmetry.entries.size(); k += step)
    inspection.asymmetry(static_cast<EntryIndex>(k), 0, found);
  if (found.value[0] > 0) atomicOr(inspection.flags, int{faulty_values});
  if (first > 0) return;
  const Maxima& gathered = *inspection.gathered;
  atomicOr(inspection.flags, (gathered.value[GatherEntries<T>::changed] > 0 ? int{changed_values} : 0) |
                                 (gathered.value[GatherEntries<T>::fault] > 0 ? int{faulty_values} : 0));
  await_earlier_kernels();  // So that the flags are complete when this kernel ends.
}

}  // namespace

template <class T>
void inspect(Device& device, const Inspection<T>& inspection) {
  auto& gpu = static_cast<CudaDevice&>(device);
  const Count items = std::max<Count>({inspection.transversal.rows, inspection.asymmetry.entries.size(), 1});
  const Count count = std::min(divide_up<Count>(items, threads), resident_blocks * gpu.multiprocessors());
  launch(gpu.queue(), {blocks(count), threads, 0, Start::early}, inspection_kernel<T>, inspection);
}

ARBORLU_INSTANTIATE(inspect);

}  // namespace arborlu::detail::cuda
