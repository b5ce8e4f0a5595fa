/* Mixed precision, the estimates, the Schur complement and the null space, on a chain of three resistors. */
#include <arborlu.h>
#include <math.h>
#include <stdio.h>

static const int32_t row_starts[] = {0, 1, 3, 5, 7};
static const int32_t columns[] = {0, 0, 1, 1, 2, 2, 3};
static const double floating[] = {1, -1, 2, -1, 2, -1, 1};
static const double grounded[] = {2, -1, 2, -1, 2, -1, 2}; /* through one more resistor at each end */

static arborlu_status factor(arborlu_solver* solver, const double* values) {
  const arborlu_matrix a = {.n = 4,
                            .entries = 7,
                            .rows = row_starts,
                            .columns = columns,
                            .values = values,
                            .symmetry = ARBORLU_SYMMETRIC};
  const arborlu_status status = arborlu_analyse(solver, &a);
  return status ? status : arborlu_factor(solver);
}

static arborlu_status estimates(arborlu_solver* solver) {
  double currents[] = {0, 0, 0, 5}, voltages[4], bound = 0, condition = 0, phase[2], log_abs = 0;
  const arborlu_dense b = {.values = currents, .columns = 1}, x = {.values = voltages, .columns = 1};
  arborlu_status status = arborlu_set_option(solver, ARBORLU_OPTION_MIXED, 1);
  if (!status) status = factor(solver, grounded);
  if (!status) status = arborlu_solve(solver, ARBORLU_NO_TRANSPOSE, &b, &x);
  if (!status) status = arborlu_bound_error(solver, ARBORLU_NO_TRANSPOSE, &b, &x, &bound);
  if (!status) status = arborlu_estimate_condition(solver, ARBORLU_NO_TRANSPOSE, &condition);
  if (!status) status = arborlu_get_determinant(solver, phase, &log_abs);
  if (status) return status;
  printf("x = %g %g %g %g, to within %.0e\n", voltages[0], voltages[1], voltages[2], voltages[3], bound);
  printf("condition = %.3g, determinant = %g\n", condition, phase[0] * exp(log_abs));
  return arborlu_set_option(solver, ARBORLU_OPTION_MIXED, 0);
}

static arborlu_status null_space(arborlu_solver* solver) {
  double vector[4];
  const arborlu_dense basis = {.values = vector, .columns = 1};
  int64_t nullity = 0;
  arborlu_status status = factor(solver, floating);
  if (!status) status = arborlu_get_null_space(solver, ARBORLU_NO_TRANSPOSE, &nullity, &basis);
  if (!status && nullity > 0) printf("nullity = %d, with entries of %g\n", (int)nullity, fabs(vector[0]));
  return status;
}

/* Keeps the two ends, solves their 2 x 2 system here, and leaves the inner nodes to the solver. */
static arborlu_status schur(arborlu_solver* solver) {
  const int32_t ends[] = {0, 3};
  double s[4], g[2], all[] = {0, 0, 0, 5};
  const arborlu_dense complement = {.values = s, .columns = 2}, condensed = {.values = g, .columns = 1};
  const arborlu_dense b = {.values = all, .columns = 1};
  arborlu_status status = arborlu_set_schur_unknowns(solver, 2, ends, ARBORLU_INT32, 0);
  if (!status) status = factor(solver, grounded);
  if (!status) status = arborlu_get_schur(solver, &complement);
  if (!status) status = arborlu_condense(solver, ARBORLU_NO_TRANSPOSE, &b, &condensed);
  if (status) return status;
  const double det = s[0] * s[3] - s[1] * s[2];
  double kept[] = {(s[3] * g[0] - s[2] * g[1]) / det, (s[0] * g[1] - s[1] * g[0]) / det};
  const arborlu_dense x2 = {.values = kept, .columns = 1};
  status = arborlu_expand(solver, ARBORLU_NO_TRANSPOSE, &b, &x2, &b);
  if (!status) printf("by the Schur complement, x = %g %g %g %g\n", all[0], all[1], all[2], all[3]);
  return status;
}

int main(void) {
  arborlu_solver* solver = NULL;
  arborlu_status status = arborlu_create(&solver, ARBORLU_DOUBLE);
  if (!status) status = estimates(solver);
  if (!status) status = null_space(solver);
  if (!status) status = schur(solver);
  if (status) fprintf(stderr, "%s: %s\n", arborlu_status_name(status), arborlu_message(solver));
  arborlu_destroy(solver);
  return status != ARBORLU_SUCCESS;
}
