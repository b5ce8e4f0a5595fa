/* Factors with no right-hand side, and solves later. */
#include "model.h"

int main(void) {
  const Shape shape = start(0);
  gridinfo_t grid;
  superlu_gridinit(MPI_COMM_WORLD, shape.rows, shape.columns, &grid);
  SuperMatrix a;
  const Rows rows = model_matrix((Model){30, 1, 0.5}, grid.comm, &a);
  Solver s;
  solver_init(&s, rows.n);

  pdgssvx(&s.options, &a, &s.scale_perm, NULL, rows.count, 0, &grid, &s.lu, &s.solve, NULL, &s.stat, &s.info);
  s.options.Fact = FACTORED;
  if (s.info == 0)
    pdgssvx(&s.options, &a, &s.scale_perm, rows.b, rows.count, 1, &grid, &s.lu, &s.solve, &s.berr, &s.stat,
            &s.info);
  check_solution("FACTORED", s.info, rows, 1e-10, grid.comm);

  solver_free(&s, rows.n, &grid);
  Destroy_CompRowLoc_Matrix_dist(&a);
  superlu_gridexit(&grid);
  MPI_Finalize();
  return 0;
}
