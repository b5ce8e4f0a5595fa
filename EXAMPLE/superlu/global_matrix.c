/* Every rank has all of A, in compressed columns, and all of b, and gets all of x. */
#include "model.h"

int main(void) {
  const Shape shape = start(0);
  gridinfo_t grid;
  superlu_gridinit(MPI_COMM_WORLD, shape.rows, shape.columns, &grid);
  SuperMatrix a;
  const Rows rows = model_columns((Model){30, 1, 0.5}, &a);
  Solver s;
  solver_init(&s, rows.n);

  pdgssvx_ABglobal(&s.options, &a, &s.scale_perm, rows.b, rows.n, 1, &grid, &s.lu, &s.berr, &s.stat, &s.info);
  check_solution("ABglobal", s.info, rows, 1e-10, grid.comm);

  solver_free(&s, rows.n, &grid);
  Destroy_CompCol_Matrix_dist(&a);
  superlu_gridexit(&grid);
  MPI_Finalize();
  return 0;
}
