// The loops that run functors over rows and columns.
#pragma once

#include "CplusplusFactor/backend.h"

namespace arborlu::detail::cpu {

template <class T>
void run_vector_functor(Count rows, Index columns, const VectorFunctor<T>& functor);

template <class T>
void run_row_functor(Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima);

}  // namespace arborlu::detail::cpu
