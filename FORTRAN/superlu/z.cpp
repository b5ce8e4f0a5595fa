// The f_ routines for doublecomplex.
#include <complex>

#include "superlu_zdefs.h"

using T = std::complex<double>;
using Scalar = doublecomplex;
#define X(name) z##name
#define PX(name) pz##name
#define F_X(name) FORTRAN_ROUTINE(f_z##name)
#define F_PX(name) FORTRAN_ROUTINE(f_pz##name)
#include "routines.inc"
