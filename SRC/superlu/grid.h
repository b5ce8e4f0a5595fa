// The ranks that a driver runs on.
#pragma once

#include "arborlu_mpi.h"
#include "superlu/common.h"

namespace arborlu::superlu {

struct Grid {
  MPI_Comm comm;
  arborlu_grid shape;
};

// These refuse a grid that was never set up, that has too few ranks, or that this rank is outside.
Grid checked(const gridinfo_t* grid);
Grid checked(const gridinfo3d_t* grid);

}  // namespace arborlu::superlu
