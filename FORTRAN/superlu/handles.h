// What the f_ routines share. Fortran passes everything by reference and keeps pointers in 8-byte integers.
#pragma once

#include <cstdlib>

#include "superlu_defs.h"

// The name that Fortran compilers on Linux give an external routine.
#define FORTRAN_ROUTINE(name) extern "C" __attribute__((visibility("default"))) void name##_

namespace arborlu::superlu {

// A reference to a Fortran integer that holds a T*.
template <class T>
using Handle = T*&;

template <class T>
void create(Handle<T> handle) {
  handle = static_cast<T*>(std::calloc(1, sizeof(T)));
}

inline void destroy(Handle<void> handle) {
  std::free(handle);
  handle = nullptr;
}

// Programs give either kind of grid to the same routines.
struct AnyGrid {
  gridinfo_t plane;
  gridinfo3d_t layers;
  bool is_3d;

  int rank() const { return is_3d ? layers.iam : plane.iam; }
  MPI_Comm comm() const { return is_3d ? layers.comm : plane.comm; }
};

}  // namespace arborlu::superlu
