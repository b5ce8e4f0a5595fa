/* Matrices of one pattern and similar values, which share the pivot order and the factors' storage. */
#include "model.h"

int main(void) {
  const Shape shape = start(0);
  gridinfo_t grid;
  superlu_gridinit(MPI_COMM_WORLD, shape.rows, shape.columns, &grid);
  const int_t side = 30, n = side * side;
  Solver s;
  solver_init(&s, n);

  for (int step = 0; step < 3; ++step) {
    SuperMatrix a;
    const Rows rows = model_matrix((Model){side, 1, 1 + 0.01 * step}, grid.comm, &a);
    if (step > 0) s.options.Fact = SamePattern_SameRowPerm;
    pdgssvx(&s.options, &a, &s.scale_perm, rows.b, rows.count, 1, &grid, &s.lu, &s.solve, &s.berr, &s.stat,
            &s.info);
    check_solution("SamePattern_SameRowPerm", s.info, rows, 1e-10, grid.comm);
    Destroy_CompRowLoc_Matrix_dist(&a);
  }

  solver_free(&s, n, &grid);
  superlu_gridexit(&grid);
  MPI_Finalize();
  return 0;
}
