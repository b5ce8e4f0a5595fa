#include "system/placement.h"

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/cuda/cuda_backend.h"
#include "base/parallel.h"
#include "comm/finalize.h"
#include "comm/grid.h"

namespace arborlu::detail {
namespace {

constexpr double cuda_start_seconds = 0.8;  // The context, and loading cuBLAS and cuSOLVER.
constexpr double gpu_setup_seconds = 4e-3;  // Streams, allocations and uploads of one solver.
constexpr double upload_seconds = 4e-9;     // For each row of each front.
constexpr Count gpu_likely_entries = 200000;

// The predicted seconds of the factorizations, on the busiest rank.
struct Forecast {
  double cpu;
  double gpu_without_flops, flops;

  double gpu(double flop_seconds) const { return gpu_without_flops + flops * flop_seconds; }
};

Forecast forecast(const Members& members, Workload work, Count factorizations, const Communicator& ranks) {
  const auto count = static_cast<double>(std::max<Count>(factorizations, 1));
  const auto forest = join_trees(members);
  const Tree& tree = *forest;
  double shared = 0;
  if (tree.share)
    for (const Index t : tree.share->shared) {
      const TopFront::Head& head = tree.share->top[t].head;
      shared += front_flops(head.pivots, head.updates) / head.group.size();
    }
  const CostModel cpu = cpu_costs(omp_get_max_threads());
  CostModel gpu = gpu_costs();
  gpu.flop = 0;
  const double cpu_weight = work.weight / (work.single ? 2 : 1);
  return {ranks.maximum(count * (predicted_seconds(tree, cpu, cpu_weight) + cpu_weight * shared * cpu.flop)),
          ranks.maximum(count * predicted_seconds(tree, gpu) + gpu_setup_seconds +
                        upload_seconds * static_cast<double>(tree.start.back() + tree.positions())),
          ranks.maximum(count * work.weight * (cost_of(tree).flops + shared))};
}

// Starting CUDA can cost more than the GPU saves, so the card is looked at only if a fast one would win.
std::unique_ptr<Device> gpu_if_quicker(const Forecast& times, bool single, Index place) {
  if (const double gpu = times.gpu(gpu_costs().flop);
      gpu >= times.cpu || (gpu + cuda_start_seconds >= times.cpu && !cuda::is_started()))
    return nullptr;
  std::unique_ptr<Device> gpu = cuda::make_device(place);
  if (times.gpu(1 / cuda::flop_rate(*gpu, single)) >= times.cpu) return nullptr;
  cuda::load_libraries();
  return gpu;
}

// A CUDA-aware MPI closes the other ranks' memory in MPI_Finalize, and Open MPI prints warnings if no GPU is
// current then. The library leaves none current for a program that has chosen none.
std::unique_ptr<Device> ready_for_mpi(std::unique_ptr<Device> gpu, const Grid& grid) {
  if (grid.ranks.is_cuda_aware() && grid.ranks.size() > 1)
    transport::before_finalize(cuda::selector_of(*gpu));
  return gpu;
}

}  // namespace

bool gpu_is_likely(arborlu_device wanted, arborlu_memory memory, Count entries) {
  if (wanted != ARBORLU_DEVICE_AUTO) return wanted == ARBORLU_DEVICE_GPU;
  return memory == ARBORLU_DEVICE_MEMORY || (entries >= gpu_likely_entries && cuda::is_started());
}

std::future<void> anticipate_gpu(arborlu_device wanted, arborlu_memory memory, Count entries) {
  if (entries < gpu_likely_entries || !gpu_is_likely(wanted, memory, entries)) return {};
  return std::async(std::launch::async, cuda::load_libraries);
}

std::unique_ptr<Device> choose_device(const Options& options, arborlu_memory memory, const Members& members,
                                      Workload work, const Grid& grid) {
  const arborlu_device wanted = options.analysis.device;
  const Index place = grid.ranks.size() == 1 ? none : grid.node_rank;
  if (wanted == ARBORLU_DEVICE_GPU) return ready_for_mpi(cuda::make_device(place), grid);
  std::unique_ptr<Device> gpu;
  if (wanted == ARBORLU_DEVICE_AUTO) {
    const bool stays = grid.ranks.any(memory == ARBORLU_DEVICE_MEMORY);
    const bool is_divided = !members.empty() && members.front().halo;
    const std::optional<Forecast> times =
        stays ? std::nullopt
              : std::optional(forecast(members, work, options.analysis.factorizations,
                                       is_divided ? grid.ranks : Communicator()));
    try {
      gpu = stays ? cuda::make_device(place) : gpu_if_quicker(*times, work.single, place);
    } catch (const Error&) {
      gpu = nullptr;
    }
  }
  // The ranks of a grid cut their shared fronts and their messages alike, so they take a GPU only if all do.
  if (!grid.ranks.any(!gpu)) return ready_for_mpi(std::move(gpu), grid);
  return options.resources.memory_limit == 0 ? cpu::make_device(grid.memory) : cpu::make_device();
}

}  // namespace arborlu::detail
