// Entries of the inverse.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

struct WantedEntries {
  enum Kind { diagonal, on_pattern, listed };
  Kind kind;
  arborlu_operation operation = ARBORLU_NO_TRANSPOSE;  // The entries are those of op(A)^-1.
  Triplets list{};
};

// Writes the one column of `values`. On a grid only rank 0 has a list. Otherwise each rank gets the entries
// of its own rows, or those that it gave.
template <class T>
void find_inverse_entries(System<T>& system, const DeviceScope& scope, const WantedEntries& wanted,
                          const CallerColumns& values);

}  // namespace arborlu::detail
