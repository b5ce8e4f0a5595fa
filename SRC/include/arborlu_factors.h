/* ArborLU's factors as a result: half solves, export, entries of the inverse, sparse right-hand sides, saving
   and least squares. docs/factors.md is the manual for this header.

   The calls see a batch as one block diagonal matrix, and fail if a member does. On a grid they are
   collective. An arborlu_dense with a row for each row of A is then distributed as in arborlu_solve, and
   rank 0 gives and gets everything else, unless a call says otherwise. */
#ifndef ARBORLU_FACTORS_H
#define ARBORLU_FACTORS_H

#include "arborlu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With the orders of arborlu_get_factor_orders, A(row_order[i], column_order[j]) = (L D U)(i, j). The scaling
   is folded in. L is lower triangular with a unit diagonal.

   For a matrix given as ARBORLU_GENERAL, D is the identity and U is upper triangular. Otherwise the two
   orders are equal, D has diagonal blocks of order 1 and 2, and U is L^T if A is ARBORLU_SYMMETRIC, and L^H
   if not. */
typedef enum arborlu_factor_part {
  ARBORLU_FACTOR_L = 0,
  ARBORLU_FACTOR_D = 1,
  ARBORLU_FACTOR_U = 2,
  ARBORLU_FACTOR_CHOLESKY = 3 /* G = L D^(1/2), so that L D U = G G^H. A must be positive definite. */
} arborlu_factor_part;

/* The next three calls need factors, and no Schur unknowns. The first after a factorization verifies the
   factors, and may replace them by better ones. A singular matrix gets ARBORLU_SINGULAR. If a later call has
   to change the pivot order, as a solve's repair may, the next of these three returns ARBORLU_INVALID_INPUT
   once, because its result would not fit the earlier ones. */

/* Host arrays of n, either of which may be null. The indices count from 0. */
ARBORLU_API arborlu_status arborlu_get_factor_orders(arborlu_solver* solver, int64_t* row_order,
                                                     int64_t* column_order);

/* Arrays of the caller that receive a compressed n x n matrix. All zeros means CSR with 32-bit indices from 0
   in host memory. */
typedef struct arborlu_compressed {
  int64_t entries; /* before the call, the room in `indices` and `values`; after it, the entries */
  void* starts;    /* n + 1 */
  void* indices;   /* ascending within each row or column */
  void* values;
  arborlu_format format; /* ARBORLU_CSR or ARBORLU_CSC */
  arborlu_index_type index_type;
  int base; /* 0 or 1 */
  arborlu_memory memory;
} arborlu_compressed;

/* Exports one factor, in the pivots' numbering, with its whole diagonal and no other zeros. If out->starts is
   null, the call only sets out->entries. Too little room is ARBORLU_INVALID_INPUT, and sets it too. */
ARBORLU_API arborlu_status arborlu_get_factor(arborlu_solver* solver, arborlu_factor_part part,
                                              arborlu_compressed* out);

/* Solves op(F) X = B, where F is one factor in the caller's numbering: its row i is row row_order[i], and its
   column j is column row_order[j], or for U column_order[j]. So A = L D U with no permutation, and solves
   with L, D and U in turn give the solution of A X = B. With ARBORLU_FACTOR_CHOLESKY and
   ARBORLU_CONJUGATE_TRANSPOSE, standard normal B gives samples whose covariance is the inverse of A. X may be
   B. There is no refinement. */
ARBORLU_API arborlu_status arborlu_solve_factor(arborlu_solver* solver, arborlu_factor_part part,
                                                arborlu_operation operation, const arborlu_dense* b,
                                                const arborlu_dense* x);

/* Entries of the inverse. These need factors, and no Schur unknowns. A singular matrix gets
   ARBORLU_SINGULAR. */

/* The diagonal, as one column of n rows. */
ARBORLU_API arborlu_status arborlu_get_inverse_diagonal(arborlu_solver* solver,
                                                        const arborlu_dense* diagonal);

/* values[k] is the entry of op(A)^-1 in the row and column of the k-th analysed entry of A. With
   ARBORLU_TRANSPOSE that is the derivative of log det A by that entry. On a grid, each rank gets the values
   for the entries that it gave. */
ARBORLU_API arborlu_status arborlu_get_inverse_on_pattern(arborlu_solver* solver, arborlu_operation operation,
                                                          void* values, arborlu_memory memory);

/* values[k] is entry (rows[k], columns[k]) of A^-1. The two lists are in host memory, and `memory` is that of
   the values. Any entries may be asked for; those far from A's pattern cost more. */
ARBORLU_API arborlu_status arborlu_get_inverse_entries(arborlu_solver* solver, int64_t count,
                                                       const void* rows, const void* columns,
                                                       arborlu_index_type index_type, int base, void* values,
                                                       arborlu_memory memory);

/* Right-hand sides as compressed columns of n rows, in host memory. A column's entries may come in any order,
   and duplicates are summed. */
typedef struct arborlu_sparse {
  int64_t columns;
  const void* starts; /* columns + 1 */
  const void* rows;
  const void* values;
  arborlu_index_type index_type;
  int base; /* 0 or 1 */
} arborlu_sparse;

/* Solves op(A) X = B, and gives row rows[k] of the solution as row k of `x`, for k below `count`. The list is
   in host memory, has B's index type and base, and may repeat a row. If it is null, `count` is ignored and
   `x` gets all n rows. The statuses are those of arborlu_solve. On a grid, rank 0 gets all of `x`. */
ARBORLU_API arborlu_status arborlu_solve_sparse(arborlu_solver* solver, arborlu_operation operation,
                                                const arborlu_sparse* b, int64_t count, const void* rows,
                                                const arborlu_dense* x);

/* Saving and loading. docs/saved-format.md describes the bytes. */

typedef enum arborlu_contents {
  ARBORLU_SAVE_ANALYSIS = 0, /* the pattern and the pivot order: arborlu_refactor must follow the load */
  ARBORLU_SAVE_FACTORS = 1   /* also the values and their factors, which must exist */
} arborlu_contents;

/* Replaces an earlier file in one step or not at all. ARBORLU_IO_FAILURE: it could not be written. */
ARBORLU_API arborlu_status arborlu_save(arborlu_solver* solver, arborlu_contents contents, const char* path);

/* The same bytes, to host memory. *size is the room in the buffer before the call, and the number of bytes
   after it. With a null buffer the call only sets *size, which is quick. Too little room is
   ARBORLU_INVALID_INPUT, and sets it too. */
ARBORLU_API arborlu_status arborlu_save_to_memory(arborlu_solver* solver, arborlu_contents contents,
                                                  void* buffer, int64_t* size);

/* Takes the place of arborlu_analyse, and with saved factors of arborlu_factor too. The solver must have the
   saved scalar type. The ordering and its effort, the matching, the mixed precision, the compression and the
   Schur unknowns are the saved ones; the device and all other options are the solver's own. A file that is
   missing, truncated, damaged or of a newer format is ARBORLU_INVALID_INPUT, with a message that says which.
   After a failure the solver has its earlier matrix or none. */
ARBORLU_API arborlu_status arborlu_load(arborlu_solver* solver, const char* path);

/* The buffer is not needed after the call. */
ARBORLU_API arborlu_status arborlu_load_from_memory(arborlu_solver* solver, const void* buffer, int64_t size);

/* The matrix that a solver has analysed or loaded, as triplets in the order of the
   analysed entries. The first of several duplicates has their sum, and the others are 0. Sets all of *a,
   with 32-bit indices in host memory, and null values if the solver has none. The arrays belong to the
   solver, and last until it is destroyed or this is called again. A null `a` only frees them. On a grid,
   every rank gets the whole. */
ARBORLU_API arborlu_status arborlu_get_matrix(arborlu_solver* solver, arborlu_matrix* a);

/* Least squares and least norm. */

/* Takes the place of arborlu_analyse for an ARBORLU_GENERAL matrix of `rows` rows and a->n columns, so CSR
   has rows + 1 starts. It may be square. arborlu_factor, arborlu_refactor and arborlu_release_factors follow
   as usual. arborlu_solve then takes a B with the rows of op(A) and gives an X with a row for each of its
   columns: of all X that minimise the 2-norm of B - op(A) X, the one of least norm. A deficient rank is no
   failure. Apart from these and arborlu_get_rank, calls that need a matrix are ARBORLU_INVALID_INPUT. The
   statistics are those of the augmented system, whose order is rows + a->n. */
ARBORLU_API arborlu_status arborlu_analyse_rectangular(arborlu_solver* solver, int64_t rows,
                                                       const arborlu_matrix* a);

/* The numerical rank of a factored single system, rectangular or square. */
ARBORLU_API arborlu_status arborlu_get_rank(arborlu_solver* solver, int64_t* rank);

#ifdef __cplusplus
}
#endif

#endif
