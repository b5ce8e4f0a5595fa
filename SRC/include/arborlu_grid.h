/* Process grids, and the calls about them that need no MPI. arborlu_mpi.h includes this header, and
   docs/mpi.md is the manual for both. */
#ifndef ARBORLU_GRID_H
#define ARBORLU_GRID_H

#include "arborlu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* rows x columns x layers must be the size of the communicator. The solver chooses each that is 0. */
typedef struct arborlu_grid {
  int rows, columns, layers;
} arborlu_grid;

/* One rank's part of one factorization. */
typedef struct arborlu_share {
  double flops;
  double factor_bytes;
  double peak_bytes; /* on the device that factors */
  double sent_bytes;
} arborlu_share;

/* From the next arborlu_analyse, this rank gives the rows first .. first + count - 1 (from 0) of A and B, and
   gets those of X. The ranks' blocks may be empty and in any order, and must cover each row once. In
   arborlu_matrix, n is the global order, entries the local count, and indices are global; CSR has count + 1
   row starts. By default rank 0 has all rows, and the other ranks' arrays are not read. */
ARBORLU_API arborlu_status arborlu_set_local_rows(arborlu_solver* solver, int64_t first, int64_t count);

/* The shape that was taken. Not collective. A solver from arborlu_create has 1 x 1 x 1. */
ARBORLU_API arborlu_status arborlu_get_grid(arborlu_solver* solver, arborlu_grid* grid);

/* One share for each rank: of the present plan, with the peak of memory so far. */
ARBORLU_API arborlu_status arborlu_get_shares(arborlu_solver* solver, arborlu_share* shares);

/* The dry run, which needs no MPI: the shares that the analysed matrix would have on `ranks` ranks with this
   solver's device and threads. Fills in the dimensions of the grid that are 0. */
ARBORLU_API arborlu_status arborlu_predict_shares(arborlu_solver* solver, int ranks, arborlu_grid* grid,
                                                  arborlu_share* shares);

/* The same for solves with this many columns. For CPU ranks, host_bytes[r] is the most memory that the
   library would have in rank r's process: beside the peak, that counts its lists, and rank 0's ordering. It
   may be null. */
ARBORLU_API arborlu_status arborlu_predict_memory(arborlu_solver* solver, int ranks, arborlu_grid* grid,
                                                  int64_t columns, arborlu_share* shares, double* host_bytes);

#ifdef __cplusplus
}
#endif

#endif
