// The arithmetic of one parcel.
#pragma once

#include "CplusplusFactor/cpu/entries.h"
#include "CplusplusFactor/cpu/parcel.h"
#include "CplusplusFactor/sweep.h"

namespace arborlu::detail::cpu {

// A parcel keeps its factors by itself, with none of the arena's zeros: L, and unless it is symmetric, U^T
// and the reciprocals of the pivots.
inline Index packed_size(const Parcel& parcel) {
  return parcel.factor_entries() + (parcel.symmetric ? 0 : parcel.pivots);
}

// Leaves the updates in the work array.
template <class T>
void factor_parcel(const FrontView<T>& view, const Entries<T>& entries, const Parcel& parcel, T* work,
                   T* packed);

template <class T>
void sweep_parcel(const Sweep<T>& sweep, const Parcel& parcel, const T* packed, bool forward);

// Copy the factors to their places in the arena, and from there.
template <class T>
void unpack_parcel(const FrontView<T>& view, const Parcel& parcel, const T* packed);
template <class T>
void pack_parcel(const T* arena, const Parcel& parcel, T* packed);

}  // namespace arborlu::detail::cpu
