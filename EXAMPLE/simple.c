/* Solves a small system whose diagonal has a zero, then solves again with new values. */
#include <arborlu.h>
#include <stdio.h>

int main(void) {
  /*     [ 0 2 1 ]       [  7 ]       [ 1 ]
     A = [ 4 1 0 ],  b = [  6 ],  x = [ 2 ]
         [ 1 0 3 ]       [ 10 ]       [ 3 ] */
  const int32_t row_starts[] = {0, 2, 4, 6};
  const int32_t columns[] = {1, 2, 0, 1, 0, 2};
  const double values[] = {2, 1, 4, 1, 1, 3};
  const double halved[] = {1, 0.5, 2, 0.5, 0.5, 1.5};
  double rhs[] = {7, 6, 10};
  double solution[3];

  const arborlu_matrix a = {.n = 3, .entries = 6, .rows = row_starts, .columns = columns, .values = values};
  const arborlu_dense b = {.values = rhs, .columns = 1};
  const arborlu_dense x = {.values = solution, .columns = 1};

  arborlu_solver* solver = NULL;
  arborlu_status status = arborlu_create(&solver, ARBORLU_DOUBLE);
  if (!status) status = arborlu_analyse(solver, &a);
  if (!status) status = arborlu_factor(solver);
  if (!status) status = arborlu_solve(solver, ARBORLU_NO_TRANSPOSE, &b, &x);
  if (!status) printf("x = %g %g %g\n", solution[0], solution[1], solution[2]);

  /* The same pattern needs no second analysis. */
  if (!status) status = arborlu_refactor(solver, halved, ARBORLU_HOST_MEMORY);
  if (!status) status = arborlu_solve(solver, ARBORLU_NO_TRANSPOSE, &b, &x);
  if (!status) printf("x = %g %g %g\n", solution[0], solution[1], solution[2]);

  if (status) fprintf(stderr, "%s: %s\n", arborlu_status_name(status), arborlu_message(solver));
  arborlu_destroy(solver);
  return status != ARBORLU_SUCCESS;
}
