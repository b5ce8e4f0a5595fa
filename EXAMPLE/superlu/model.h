/* What the examples share: a model problem whose solution is known, and the structs that every driver takes.
 */
#ifndef MODEL_H
#define MODEL_H

#include <superlu_ddefs.h>

/* Upwind convection and diffusion on separate square meshes. The solution is x[i] = 1 + i % 7. */
typedef struct {
  int_t side, meshes;
  double wind;
} Model;

typedef struct {
  int_t n, first, count;
  int_t *starts, *columns;
  double *values, *b;
} Rows;

/* Allocates the rows of one of several even parts. */
Rows model_rows(Model model, int part, int parts);

/* The same for this rank. Destroy_CompRowLoc_Matrix_dist frees a's arrays; b is the caller's to free. */
Rows model_matrix(Model model, MPI_Comm comm, SuperMatrix* a);

/* All rows, with a in compressed columns. Of the result's arrays, only b is left. */
Rows model_columns(Model model, SuperMatrix* a);

/* Collective. Prints the error of the solution in rows.b, frees that, and ends the program if it is wrong. */
void check_solution(const char* title, int info, Rows rows, double tolerance, MPI_Comm comm);

typedef struct {
  superlu_dist_options_t options;
  dScalePermstruct_t scale_perm;
  dLUstruct_t lu;
  dSOLVEstruct_t solve;
  SuperLUStat_t stat;
  double berr;
  int info;
} Solver;

void solver_init(Solver* solver, int_t n);
void solver_free(Solver* solver, int_t n, gridinfo_t* grid);

/* Starts MPI and gives the shape of a grid of all its ranks, with two layers if asked and possible. */
typedef struct {
  int rows, columns, layers;
} Shape;

Shape start(int wants_layers);

#endif
