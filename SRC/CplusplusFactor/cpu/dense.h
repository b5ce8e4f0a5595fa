// Dense kernels for one thread. They recurse onto BLAS products, and end in vectorised loops.
#pragma once

#include "CplusplusFactor/operations.h"

namespace arborlu::detail::cpu {

template <class T>
void factor_block(const Pivoting<T>& pivoting, const LuOp<T>& op);

template <class T>
void solve_rows(const Pivoting<T>& pivoting, const TrsmOp<T>& op, Range rows);

// The same for rows whose neighbours belong to other threads.
template <class T>
void solve_shared_rows(const Pivoting<T>& pivoting, const TrsmOp<T>& op, Range rows);

// Applies an operation's product, without its gather, to part of C.
template <class T>
void multiply(const GemmOp<T>& op, Range rows, Range columns);

}  // namespace arborlu::detail::cpu
