// One thread's work on fronts: assembly, and whole fronts of fused runs.
#pragma once

#include "CplusplusFactor/cpu/entries.h"

namespace arborlu::detail::cpu {

// Applies an operation to part of C: first its gather, if it has one, and then its product.
template <class T>
void update_part(const FrontView<T>& view, const GemmOp<T>& op, Range rows, Range columns);

template <class T>
void add_entries(const FrontView<T>& view, const Entries<T>& entries, const Front& front);

// Fronts above small_limit rows are factored in the arena, and symmetric ones then need their scratch.
template <class T>
void factor_front(const FrontView<T>& view, const Entries<T>& entries, Index front, Index small_limit);

}  // namespace arborlu::detail::cpu
