// The checks of new values, which a GPU runs beside the end of their factorization. This header needs no
// CUDA.
#pragma once

#include "CplusplusFactor/functors/entries.h"
#include "device/device.h"

namespace arborlu::detail::cuda {

// These join the PivotFlag bits in the factorization's word of flags.
enum ValueFlag : int { changed_values = 1 << 8, faulty_values = 1 << 9 };

template <class T>
struct Inspection {
  const Maxima* gathered;  // What GatherEntries found.
  FindFault<T> transversal;
  FindAsymmetry<T> asymmetry;
  int* flags;
};

// The values must have been gathered before the last kernel of the queue, which this overlaps.
template <class T>
void inspect(Device& device, const Inspection<T>& inspection);

}  // namespace arborlu::detail::cuda
