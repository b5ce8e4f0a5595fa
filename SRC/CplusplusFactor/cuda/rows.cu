// The row functors, on a GPU.
#include "CplusplusFactor/cuda/products.h"
#include "CplusplusFactor/cuda/vector_kernel.cuh"
#include "CplusplusFactor/functors/row_functor.h"

namespace arborlu::detail::cuda {

template <class T>
void run_row_functor(Queue queue, Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima) {
  std::visit(
      [&](const auto& f) {
        if constexpr (requires { launch_sums(queue, rows, columns, f, maxima); })
          launch_sums(queue, rows, columns, f, maxima);
        else
          launch_functor(queue, rows, columns, f, maxima);
      },
      functor.functor);
}

#define INSTANTIATE(T) template void run_row_functor(Queue, Count, Index, const RowFunctor<T>&, Maxima*);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
