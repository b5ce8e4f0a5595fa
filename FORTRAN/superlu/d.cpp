// The f_ routines for double.
#include "superlu_ddefs.h"

using T = double;
using Scalar = double;
#define X(name) d##name
#define PX(name) pd##name
#define F_X(name) FORTRAN_ROUTINE(f_d##name)
#define F_PX(name) FORTRAN_ROUTINE(f_pd##name)
#include "routines.inc"
