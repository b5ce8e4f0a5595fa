/* Solves three systems of different sizes as one batch. The second is singular, which spoils no other. */
#include <arborlu.h>
#include <stdio.h>

enum { count = 3, rows = 6 };

int main(void) {
  /* [ 2 ]    [ 1 1 ]    [ 0 2 1 ]
              [ 1 1 ]    [ 4 1 0 ]
                         [ 1 0 3 ] */
  const arborlu_matrix members[count] = {
      {.n = 1, .entries = 1, .rows = (int32_t[]){0, 1}, .columns = (int32_t[]){0}, .values = (double[]){2}},
      {.n = 2,
       .entries = 4,
       .rows = (int32_t[]){0, 2, 4},
       .columns = (int32_t[]){0, 1, 0, 1},
       .values = (double[]){1, 1, 1, 1}},
      {.n = 3,
       .entries = 6,
       .rows = (int32_t[]){0, 2, 4, 6},
       .columns = (int32_t[]){1, 2, 0, 1, 0, 2},
       .values = (double[]){2, 1, 4, 1, 1, 3}}};

  /* The members' rows follow one another. The solutions replace the right-hand sides. */
  double values[rows] = {8, 1, 2, 7, 6, 10};
  const arborlu_dense b = {.values = values, .columns = 1};

  arborlu_solver* solver = NULL;
  arborlu_status statuses[count];
  arborlu_status status = arborlu_create(&solver, ARBORLU_DOUBLE);
  if (!status) status = arborlu_analyse_batch(solver, count, members);
  if (!status) {
    /* These two return the first failure. Each member's own status tells more. */
    arborlu_factor(solver);
    arborlu_solve(solver, ARBORLU_NO_TRANSPOSE, &b, &b);
    status = arborlu_get_members(solver, statuses, NULL);
  }
  for (int64_t k = 0, first = 0; !status && k < count; first += members[k++].n) {
    printf("%s", arborlu_status_name(statuses[k]));
    for (int i = 0; !statuses[k] && i < members[k].n; ++i) printf(" %g", values[first + i]);
    printf("\n");
  }

  if (status) fprintf(stderr, "%s: %s\n", arborlu_status_name(status), arborlu_message(solver));
  arborlu_destroy(solver);
  return status != ARBORLU_SUCCESS;
}
