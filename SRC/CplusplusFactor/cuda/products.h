// The functors that sum rows of A, with several lanes for each row.
#pragma once

#include "CplusplusFactor/cuda/kernels.h"
#include "CplusplusFactor/functors/checks.h"

namespace arborlu::detail::cuda {

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const SumPieces<T>& functor, Maxima* maxima);

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const SubtractProduct<T>& functor, Maxima* maxima);

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const Residual<T>& functor, Maxima* maxima);

}  // namespace arborlu::detail::cuda
