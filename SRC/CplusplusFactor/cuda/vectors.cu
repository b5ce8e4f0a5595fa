// The vector functors of the factorization, on a GPU.
#include "CplusplusFactor/cuda/exchange.h"
#include "CplusplusFactor/cuda/vector_kernel.cuh"

namespace arborlu::detail::cuda {

template <class T>
void run_vector_functor(Queue queue, Count rows, Index columns, const VectorFunctor<T>& functor) {
  if (const auto* exchange = std::get_if<Exchange<T>>(&functor); exchange != nullptr && exchange->width > 1)
    return exchange_columns(queue, rows, *exchange);
  std::visit([&](const auto& f) { launch_functor(queue, rows, columns, f, nullptr); }, functor);
}

#define INSTANTIATE(T) template void run_vector_functor<T>(Queue, Count, Index, const VectorFunctor<T>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
