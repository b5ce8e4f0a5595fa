/* The even ranks and the odd ranks each form a grid, and solve their own system at the same time. */
#include "model.h"

int main(void) {
  const Shape shape = start(0);
  const int ranks = shape.rows * shape.columns;
  int* map = int32Malloc_dist(ranks);
  if (!map || ranks < 2) ABORT("this example needs two ranks or more");
  gridinfo_t grids[2];
  for (int g = 0; g < 2; ++g) {
    const int members = (ranks + 1 - g) / 2;
    for (int k = 0; k < members; ++k) map[k] = 2 * k + g;
    superlu_gridmap(MPI_COMM_WORLD, members, 1, map, members, &grids[g]);
  }
  SUPERLU_FREE(map);

  const int mine = grids[0].iam >= 0 ? 0 : 1;
  gridinfo_t grid = grids[mine];
  SuperMatrix a;
  const Rows rows = model_matrix((Model){20 + 10 * mine, 1, 0.5}, grid.comm, &a);
  Solver s;
  solver_init(&s, rows.n);
  pdgssvx(&s.options, &a, &s.scale_perm, rows.b, rows.count, 1, &grid, &s.lu, &s.solve, &s.berr, &s.stat,
          &s.info);
  check_solution(mine == 0 ? "even ranks" : "odd ranks", s.info, rows, 1e-10, grid.comm);

  solver_free(&s, rows.n, &grid);
  Destroy_CompRowLoc_Matrix_dist(&a);
  for (int g = 0; g < 2; ++g) superlu_gridexit(&grids[g]);
  MPI_Finalize();
  return 0;
}
