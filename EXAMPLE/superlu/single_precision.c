/* Single-precision factors, with residuals in double precision: x is right to its last digits. */
#include <superlu_sdefs.h>

#include "model.h"

#ifndef SUPERLU_DIST_IS_ARBORLU /* SuperLU_DIST has this function, but its headers lack it. */
void psgssvx_d2(superlu_dist_options_t*, SuperMatrix*, sScalePermstruct_t*, float*, int, int, gridinfo_t*,
                sLUstruct_t*, sSOLVEstruct_t*, float*, SuperLUStat_t*, int*, double*);
#endif

static float* narrowed(const double* wide, int_t count) {
  float* narrow = floatMalloc_dist(count);
  if (!narrow) ABORT("out of memory");
  for (int_t k = 0; k < count; ++k) narrow[k] = (float)wide[k];
  return narrow;
}

int main(void) {
  const Shape shape = start(0);
  gridinfo_t grid;
  superlu_gridinit(MPI_COMM_WORLD, shape.rows, shape.columns, &grid);
  const Rows rows = model_rows((Model){60, 1, 0.125}, grid.iam, shape.rows * shape.columns);
  const int_t nnz = rows.starts[rows.count];
  float* b = narrowed(rows.b, rows.count);
  SuperMatrix a;
  sCreate_CompRowLoc_Matrix_dist(&a, rows.n, rows.n, nnz, rows.count, rows.first, narrowed(rows.values, nnz),
                                 rows.columns, rows.starts, SLU_NR_loc, SLU_S, SLU_GE);
  SUPERLU_FREE(rows.values);

  superlu_dist_options_t options;
  sScalePermstruct_t scale_perm;
  sLUstruct_t lu;
  sSOLVEstruct_t solve;
  SuperLUStat_t stat;
  float bounds[3];
  int info;
  set_default_options_dist(&options);
  sScalePermstructInit(rows.n, rows.n, &scale_perm);
  sLUstructInit(rows.n, &lu);
  PStatInit(&stat);

  psgssvx_d2(&options, &a, &scale_perm, b, rows.count, 1, &grid, &lu, &solve, bounds, &stat, &info, rows.b);
  for (int_t k = 0; k < rows.count; ++k) rows.b[k] = b[k];
  check_solution("single precision", info, rows, 5e-7, grid.comm);
  if (grid.iam == 0) printf("estimated error %.1e, backward error %.1e\n", bounds[0], bounds[2]);

  PStatFree(&stat);
  sSolveFinalize(&options, &solve);
  sDestroy_LU(rows.n, &grid, &lu);
  sLUstructFree(&lu);
  sScalePermstructFree(&scale_perm);
  Destroy_CompRowLoc_Matrix_dist(&a);
  SUPERLU_FREE(b);
  superlu_gridexit(&grid);
  MPI_Finalize();
  return 0;
}
