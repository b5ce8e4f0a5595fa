// The kernel that runs vector functors.
#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr Count most_blocks = 65535;     // Of a grid's second dimension.
constexpr Count reducing_blocks = 2048;  // Each ends in atomic operations on the same words.

// Columns vary fastest among the blocks, so that they share rows of A through the cache.
template <class Functor>
__global__ void __launch_bounds__(threads) vector_kernel(Functor functor, Index rows, Maxima* maxima) {
  const auto column = static_cast<Index>(blockIdx.x);
  Maxima found{};
  for (Count i = Count{blockIdx.y} * threads + threadIdx.x; i < rows; i += Count{gridDim.y} * threads)
    functor(static_cast<Index>(i), column, found);
  if constexpr (Functor::maxima > 0) {
    __shared__ double by_warp[Functor::maxima][threads / warp_size];
#pragma unroll
    for (int k = 0; k < Functor::maxima; ++k) {
      double most = found.value[k];
      for (int step = warp_size / 2; step > 0; step /= 2)
        most = fmax(most, __shfl_xor_sync(whole_warp, most, step));
      if (threadIdx.x % warp_size == 0) by_warp[k][threadIdx.x / warp_size] = most;
    }
    __syncthreads();
    if (thread_index() >= Functor::maxima) return;
    double most = 0;
    for (const double value : by_warp[threadIdx.x]) most = fmax(most, value);
    MemberMaxima::raise(maxima[column].value[threadIdx.x], most);
  }
}

}  // namespace

cudaError_t query_kernels(int* architecture) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, vector_kernel<Norms<double>>);
  *architecture = attributes.ptxVersion;
  return status;
}

template <class T>
void run_vector_functor(Queue queue, Index rows, Index columns, const VectorFunctor<T>& functor,
                        Maxima* maxima) {
  std::visit(
      [&]<class Functor>(const Functor& f) {
        if (Functor::maxima > 0)
          check(cudaMemsetAsync(maxima, 0, columns * sizeof(Maxima), queue.stream), "to clear memory");
        const Count count =
            std::min(divide_up<Count>(rows, threads), Functor::maxima > 0 ? reducing_blocks : most_blocks);
        launch(queue, {blocks(columns, count), threads}, vector_kernel<Functor>, f, rows, maxima);
      },
      functor);
}

#define INSTANTIATE(T) \
  template void run_vector_functor<T>(Queue, Index, Index, const VectorFunctor<T>&, Maxima*);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
