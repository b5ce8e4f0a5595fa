// The steps of a sweep through a grid's shared fronts. Other ranks wait for each, so these kernels are made
// for latency.
#pragma once

#include "CplusplusFactor/backend.h"
#include "device/cuda/queue.h"

namespace arborlu::detail::cuda {

template <class T>
void substitute(Queue queue, const SubstituteInTile<T>& tile);

// Whether A and C are work arrays of a solve with one group of columns, which would fill little of a tile.
template <class T>
bool is_narrow(const GemmOp<T>& op) {
  return (op.m == 1 || op.m == column_group) && op.a_ld == op.m && op.c_ld == op.m;
}

template <class T>
void multiply_narrow(Queue queue, const GemmOp<T>& op);

}  // namespace arborlu::detail::cuda
