// The entry points for float.
#include "superlu_sdefs.h"

using T = float;
using Scalar = float;
#define X(name) s##name
#define PX(name) ps##name
#define FILE_X(name) file_s##name
#define TYPED(name) float##name
#include "superlu/entry_points.inc"
