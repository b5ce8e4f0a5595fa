// The Exchange functor for several columns, as a transposition through shared memory.
#pragma once

#include "CplusplusFactor/cuda/kernels.h"

namespace arborlu::detail::cuda {

template <class T>
void exchange_columns(Queue queue, Count rows, const Exchange<T>& exchange);

}  // namespace arborlu::detail::cuda
