// The entry points for double.
#include "superlu_ddefs.h"

using T = double;
using Scalar = double;
#define X(name) d##name
#define PX(name) pd##name
#define FILE_X(name) file_d##name
#define TYPED(name) double##name
#include "superlu/entry_points.inc"
