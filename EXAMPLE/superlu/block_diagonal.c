/* A batch of systems of one size, given to the 3D driver as the diagonal blocks of one matrix. */
#include "model.h"

int main(void) {
  const int systems = 16;
  const Shape shape = start(1);
  gridinfo3d_t grid;
  superlu_gridinit3d(MPI_COMM_WORLD, shape.rows, shape.columns, shape.layers, &grid);
  SuperMatrix a;
  const Rows rows = model_matrix((Model){8, systems, 0.5}, grid.comm, &a);
  Solver s;
  solver_init(&s, rows.n);

  s.options.batchCount = systems;
  pdgssvx3d(&s.options, &a, &s.scale_perm, rows.b, rows.count, 1, &grid, &s.lu, &s.solve, &s.berr, &s.stat,
            &s.info);
  check_solution("block diagonal", s.info, rows, 1e-10, grid.comm);

  solver_free(&s, rows.n, &grid.grid2d);
  dDestroy_A3d_gathered_on_2d(&s.solve, &grid);
  Destroy_CompRowLoc_Matrix_dist(&a);
  superlu_gridexit3d(&grid);
  MPI_Finalize();
  return 0;
}
