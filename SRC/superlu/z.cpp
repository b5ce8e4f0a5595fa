// The entry points for doublecomplex.
#include <complex>

#include "superlu_zdefs.h"

using T = std::complex<double>;
using Scalar = doublecomplex;
#define X(name) z##name
#define PX(name) pz##name
#define FILE_X(name) file_z##name
#define TYPED(name) doublecomplex##name
#include "superlu/entry_points.inc"
