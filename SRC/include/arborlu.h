/* ArborLU: a sparse direct solver for CPUs and GPUs. docs/c-api.md is the manual for this header. */
#ifndef ARBORLU_H
#define ARBORLU_H

#include <stdint.h>

#define ARBORLU_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum arborlu_status {
  ARBORLU_SUCCESS = 0,
  ARBORLU_INVALID_INPUT = 1, /* a bad argument, entry or order of calls */
  ARBORLU_SINGULAR = 2,
  ARBORLU_INACCURATE = 3, /* no repair is left, and the result is still not good enough */
  ARBORLU_NOT_POSITIVE_DEFINITE = 4,
  ARBORLU_OUT_OF_MEMORY = 5,
  ARBORLU_DEVICE_FAILURE = 6, /* no usable GPU where one was asked for, or a CUDA error */
  ARBORLU_IO_FAILURE = 7,     /* a file could not be written */
  ARBORLU_INTERNAL_ERROR = 8,
  ARBORLU_CANCELLED = 9 /* by the progress callback */
} arborlu_status;

/* Complex values are pairs of a real and an imaginary part. */
typedef enum arborlu_scalar {
  ARBORLU_FLOAT = 0,
  ARBORLU_DOUBLE = 1,
  ARBORLU_COMPLEX_FLOAT = 2,
  ARBORLU_COMPLEX_DOUBLE = 3
} arborlu_scalar;

typedef enum arborlu_format { ARBORLU_CSR = 0, ARBORLU_CSC = 1, ARBORLU_TRIPLETS = 2 } arborlu_format;

typedef enum arborlu_index_type { ARBORLU_INT32 = 0, ARBORLU_INT64 = 1 } arborlu_index_type;

typedef enum arborlu_memory { ARBORLU_HOST_MEMORY = 0, ARBORLU_DEVICE_MEMORY = 1 } arborlu_memory;

/* All but the first take either triangle, or both. */
typedef enum arborlu_symmetry {
  ARBORLU_GENERAL = 0,
  ARBORLU_SYMMETRIC = 1,        /* A = A^T, real or complex */
  ARBORLU_HERMITIAN = 2,        /* A = A^H */
  ARBORLU_POSITIVE_DEFINITE = 3 /* Hermitian with positive eigenvalues */
} arborlu_symmetry;

typedef enum arborlu_operation {
  ARBORLU_NO_TRANSPOSE = 0,
  ARBORLU_TRANSPOSE = 1,
  ARBORLU_CONJUGATE_TRANSPOSE = 2
} arborlu_operation;

typedef enum arborlu_device {
  ARBORLU_DEVICE_AUTO = 0,
  ARBORLU_DEVICE_CPU = 1,
  ARBORLU_DEVICE_GPU = 2
} arborlu_device;

typedef enum arborlu_ordering {
  ARBORLU_ORDERING_AUTO = 0,
  ARBORLU_ORDERING_DISSECTION = 1, /* ArborLU's threaded nested dissection */
  ARBORLU_ORDERING_METIS = 2,
  ARBORLU_ORDERING_AMD = 3,
  ARBORLU_ORDERING_NATURAL = 4,
  ARBORLU_ORDERING_USER = 5 /* see arborlu_set_permutation */
} arborlu_ordering;

typedef enum arborlu_choice { ARBORLU_AUTO = 0, ARBORLU_NEVER = 1, ARBORLU_ALWAYS = 2 } arborlu_choice;

/* Every option but the repair limit defaults to 0. Those marked (analysis) take effect at the next
 * arborlu_analyse. */
typedef enum arborlu_option {
  ARBORLU_OPTION_DEVICE = 0,         /* an arborlu_device (analysis) */
  ARBORLU_OPTION_THREADS = 1,        /* 0: OMP_NUM_THREADS, or else the cores that this process may use */
  ARBORLU_OPTION_ORDERING = 2,       /* an arborlu_ordering (analysis) */
  ARBORLU_OPTION_MATCHING = 3,       /* an arborlu_choice: permute large entries to the diagonal (analysis) */
  ARBORLU_OPTION_MEMORY_LIMIT = 4,   /* bytes on the device that factors; 0: what the hardware has */
  ARBORLU_OPTION_TILE_SIZE = 5,      /* for tests: sends small fronts down the large paths (analysis) */
  ARBORLU_OPTION_MIXED = 6,          /* 1: single-precision factors for as long as they serve (analysis) */
  ARBORLU_OPTION_REPAIR_LIMIT = 7,   /* the most repairs for one set of values; default -1: no limit */
  ARBORLU_OPTION_FACTORIZATIONS = 8, /* how many are expected, which decides the effort (analysis) */
  ARBORLU_OPTION_ROW_MAJOR = 9,      /* 1: every arborlu_dense is stored row by row */
  ARBORLU_OPTION_COMPRESS =
      10 /* an arborlu_choice: low-rank fronts; AUTO where exact ones do not fit (analysis) */
} arborlu_option;

/* Each defaults to 0, which leaves the choice to the solver. */
typedef enum arborlu_real_option {
  ARBORLU_REAL_OPTION_TOLERANCE =
      0, /* the largest backward error of a success; 0: 1e-12, or 1e-4 in single precision */
  ARBORLU_REAL_OPTION_PIVOT_THRESHOLD =
      1, /* the least share of its column that a searched pivot has, up to 0.5 */
  ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE =
      2 /* of the first low-rank factors; repairs tighten it (analysis) */
} arborlu_real_option;

/* Counts are exact up to 2^53. */
typedef enum arborlu_statistic {
  ARBORLU_STAT_DEVICE = 0, /* the arborlu_device that was taken */
  ARBORLU_STAT_ORDERING,   /* the arborlu_ordering that was taken */
  ARBORLU_STAT_MATCHED,    /* 1 if the matching permuted rows, or paired them */
  ARBORLU_STAT_THREADS,
  ARBORLU_STAT_ORDER,      /* n */
  ARBORLU_STAT_ENTRIES,    /* of A, with both triangles and duplicates summed */
  ARBORLU_STAT_SINGLETONS, /* rows solved by substitution, outside the factors */
  ARBORLU_STAT_FRONTS,
  ARBORLU_STAT_LEVELS,
  ARBORLU_STAT_LARGEST_FRONT,
  ARBORLU_STAT_FACTOR_ENTRIES, /* with the zeros that relaxed supernodes hold */
  ARBORLU_STAT_FACTOR_BYTES,
  ARBORLU_STAT_FLOPS,           /* real operations of one factorization */
  ARBORLU_STAT_PREDICTED_BYTES, /* to factor and to solve one column; known after analysis */
  ARBORLU_STAT_PEAK_BYTES,      /* the most held so far on the device that factors */
  ARBORLU_STAT_SEARCHES,        /* pivot searches since the analysis */
  ARBORLU_STAT_DELAYED_PIVOTS,
  ARBORLU_STAT_NULL_PIVOTS,
  /* Of the last solve: */
  ARBORLU_STAT_BACKWARD_ERROR, /* of the worst column: see docs/statuses.md */
  ARBORLU_STAT_NORMWISE_ERROR, /* |b - Ax| / (|A| |x| + |b|) in max-norms, of the worst column */
  ARBORLU_STAT_REFINEMENTS,
  ARBORLU_STAT_GMRES_ITERATIONS,
  /* What one factorization runs: */
  ARBORLU_STAT_FUSED_FRONTS, /* fronts done by one kernel from assembly to update */
  ARBORLU_STAT_MARSHALLED,   /* blocks described by the marshalling functors */
  ARBORLU_STAT_BATCHED_LU,   /* calls of each batched kernel */
  ARBORLU_STAT_BATCHED_TRSM,
  ARBORLU_STAT_BATCHED_GEMM,
  ARBORLU_STAT_DENSE_FACTORS,  /* large diagonal blocks: cuSOLVER on a GPU */
  ARBORLU_STAT_DENSE_PRODUCTS, /* large updates: cuBLAS on a GPU */
  /* Seconds of the last call of each kind. The first three are parts of the analysis. */
  ARBORLU_STAT_SECONDS_SCALING,
  ARBORLU_STAT_SECONDS_ORDERING,
  ARBORLU_STAT_SECONDS_PLANNING,
  ARBORLU_STAT_SECONDS_ANALYSIS,
  ARBORLU_STAT_SECONDS_FACTOR,
  ARBORLU_STAT_SECONDS_SEARCH, /* the last pivot search, with its new plan */
  ARBORLU_STAT_SECONDS_SOLVE,
  ARBORLU_STAT_SECONDS_REFINEMENT, /* the part of the solve after the first application of the factors */
  ARBORLU_STAT_SPILLED_BYTES, /* of the factors that lie in host memory, because the GPU has too little */
  ARBORLU_STAT_MIXED,         /* 1 while the factors have less precision than the matrix */
  ARBORLU_STAT_MEMBERS,       /* of a batch */
  ARBORLU_STAT_LONE_MEMBERS,  /* that needed the last repair, an augmented system, for the present values */
  ARBORLU_STAT_BLOCKS,        /* on the diagonal of the block triangular form, apart from singletons */
  /* Of low-rank factors, and otherwise 0: */
  ARBORLU_STAT_COMPRESSION_TOLERANCE,
  ARBORLU_STAT_MEAN_RANK, /* of the compressed tiles */
  ARBORLU_STAT_LARGEST_RANK,
  ARBORLU_STAT_SAVED_BYTES /* that exact factors would take beyond ARBORLU_STAT_FACTOR_BYTES */
} arborlu_statistic;

/* A square sparse matrix in the caller's arrays, which are only read. All zeros means CSR with 32-bit indices
   from 0 in host memory. Entries may come in any order; duplicates are summed; explicit zeros are kept. */
typedef struct arborlu_matrix {
  int64_t n;
  int64_t entries;
  const void* rows;    /* CSR: n + 1 row starts; otherwise the row of each entry */
  const void* columns; /* CSC: n + 1 column starts; otherwise the column of each entry */
  const void* values;  /* may be null for arborlu_analyse, which then has less to go by */
  arborlu_format format;
  arborlu_index_type index_type;
  int base; /* 0 or 1 */
  arborlu_symmetry symmetry;
  arborlu_memory memory; /* of all three arrays */
} arborlu_matrix;

/* Right-hand sides or solutions: column-major, unless ARBORLU_OPTION_ROW_MAJOR is set. */
typedef struct arborlu_dense {
  void* values;
  int64_t columns;
  int64_t leading_dimension; /* 0 means that there are no gaps */
  arborlu_memory memory;
} arborlu_dense;

typedef enum arborlu_phase {
  ARBORLU_PHASE_ANALYSIS = 0,
  ARBORLU_PHASE_SEARCH = 1, /* for pivots */
  ARBORLU_PHASE_FACTOR = 2,
  ARBORLU_PHASE_SOLVE = 3
} arborlu_phase;

/* Gets the share of a phase that is done, from 0 to 1, on the thread that called the solver. Returns 0 to go
 * on, and otherwise cancels the call. It must not use this solver. */
typedef int (*arborlu_progress)(void* context, arborlu_phase phase, double share);

/* One thread at a time may use a solver. Different solvers are independent. */
typedef struct arborlu_solver arborlu_solver;

ARBORLU_API const char* arborlu_version(void);
ARBORLU_API const char* arborlu_status_name(arborlu_status status);

ARBORLU_API arborlu_status arborlu_create(arborlu_solver** solver, arborlu_scalar scalar);
ARBORLU_API void arborlu_destroy(arborlu_solver* solver);

/* The cause of the last call's status; empty after a success. Valid until the next call on this solver. */
ARBORLU_API const char* arborlu_message(const arborlu_solver* solver);

ARBORLU_API arborlu_status arborlu_set_option(arborlu_solver* solver, arborlu_option option, int64_t value);

ARBORLU_API arborlu_status arborlu_set_real_option(arborlu_solver* solver, arborlu_real_option option,
                                                   double value);

/* order[k] is the unknown to eliminate k-th, in host memory. Selects ARBORLU_ORDERING_USER. */
ARBORLU_API arborlu_status arborlu_set_permutation(arborlu_solver* solver, int64_t n, const void* order,
                                                   arborlu_index_type index_type, int base);

/* GPU work follows what is queued on this cudaStream_t (default: the null stream), and is complete on return.
 */
ARBORLU_API arborlu_status arborlu_set_stream(arborlu_solver* solver, void* stream);

/* A null callback, the default, ends the reports. */
ARBORLU_API arborlu_status arborlu_set_progress(arborlu_solver* solver, arborlu_progress callback,
                                                void* context);

ARBORLU_API arborlu_status arborlu_analyse(arborlu_solver* solver, const arborlu_matrix* a);

/* Factors the values that arborlu_analyse was given. */
ARBORLU_API arborlu_status arborlu_factor(arborlu_solver* solver);

/* Factors new values, in the order of the analysed entries. */
ARBORLU_API arborlu_status arborlu_refactor(arborlu_solver* solver, const void* values,
                                            arborlu_memory memory);

/* Frees the factors. The analysis, the pivot order and the values stay, for the next factorization. */
ARBORLU_API arborlu_status arborlu_release_factors(arborlu_solver* solver);

/* Solves op(A) X = B, checks the answer and repairs it if need be. X may be B. X is also written with the
   status ARBORLU_INACCURATE, and with ARBORLU_SINGULAR unless A is structurally singular. */
ARBORLU_API arborlu_status arborlu_solve(arborlu_solver* solver, arborlu_operation operation,
                                         const arborlu_dense* b, const arborlu_dense* x);

/* Applies the factors once, with no refinement. Each set of factors is verified, but not each X. */
ARBORLU_API arborlu_status arborlu_apply_factors(arborlu_solver* solver, arborlu_operation operation,
                                                 const arborlu_dense* b, const arborlu_dense* x);

/* The numbers of positive, negative and zero eigenvalues of a matrix given as real symmetric or Hermitian. */
ARBORLU_API arborlu_status arborlu_get_inertia(arborlu_solver* solver, int64_t counts[3]);

/* What a factorization used, in host arrays of n, any of which may be null. Pivot k is in row row_order[k]
   and column column_order[k] (from 0) of diag(row_scale) A diag(column_scale), and has the value pivots[k]. A
   2 x 2 Hermitian pivot gives its two eigenvalues, and a null pivot gives 0. */
ARBORLU_API arborlu_status arborlu_get_pivots(arborlu_solver* solver, int64_t* row_order,
                                              int64_t* column_order, double* row_scale, double* column_scale,
                                              void* pivots);

/* More that is read from the factors. docs/features.md is the manual for these. */

/* det A = (phase[0] + i phase[1]) exp(log_abs). A singular matrix has the phase 0 and log_abs -infinity. */
ARBORLU_API arborlu_status arborlu_get_determinant(arborlu_solver* solver, double phase[2], double* log_abs);

/* Estimates the 1-norm condition number of op(A) from below. Infinity for a singular matrix. */
ARBORLU_API arborlu_status arborlu_estimate_condition(arborlu_solver* solver, arborlu_operation operation,
                                                      double* estimate);

/* For each column of a solution of op(A) X = B, an estimated bound on max |x - exact| / max |x|. The bounds
   are in host memory. */
ARBORLU_API arborlu_status arborlu_bound_error(arborlu_solver* solver, arborlu_operation operation,
                                               const arborlu_dense* b, const arborlu_dense* x,
                                               double* bounds);

/* The dimension of op(A)'s null space and, unless `basis` is null, as many columns of an orthonormal basis as
   it has room for. May follow a factorization that said ARBORLU_SINGULAR. */
ARBORLU_API arborlu_status arborlu_get_null_space(arborlu_solver* solver, arborlu_operation operation,
                                                  int64_t* nullity, const arborlu_dense* basis);

/* From the next analysis these unknowns, listed in host memory, are not eliminated. With them as block 2 and
   the others as block 1, only A11 is factored. A count of 0 ends that. */
ARBORLU_API arborlu_status arborlu_set_schur_unknowns(arborlu_solver* solver, int64_t count,
                                                      const void* unknowns, arborlu_index_type index_type,
                                                      int base);

/* S = A22 - A21 A11^-1 A12, whole, with rows and columns in the order of the list. */
ARBORLU_API arborlu_status arborlu_get_schur(arborlu_solver* solver, const arborlu_dense* s);

/* From the n rows of B, the right-hand sides G of op(S) X2 = G. G has a row for each listed unknown. */
ARBORLU_API arborlu_status arborlu_condense(arborlu_solver* solver, arborlu_operation operation,
                                            const arborlu_dense* b, const arborlu_dense* g);

/* From B and X2, all n rows of the solution of op(A) X = B. X may be B. */
ARBORLU_API arborlu_status arborlu_expand(arborlu_solver* solver, arborlu_operation operation,
                                          const arborlu_dense* b, const arborlu_dense* x2,
                                          const arborlu_dense* x);

/* Batches. docs/batches.md is the manual for these.

   Either analysis takes the place of arborlu_analyse. Factorizations, solves, the inertia and the determinant
   then see the members as one block diagonal matrix: their values follow one another, and so do their rows of
   B and X. These calls do all they can for every member, and return the status of the first that failed. */

/* Members of any sizes and patterns, and of one symmetry. */
ARBORLU_API arborlu_status arborlu_analyse_batch(arborlu_solver* solver, int64_t count,
                                                 const arborlu_matrix* members);

/* Members with a's pattern. a->values holds the values of all of them, or is null. */
ARBORLU_API arborlu_status arborlu_analyse_uniform_batch(arborlu_solver* solver, int64_t count,
                                                         const arborlu_matrix* a);

/* Each member's status and backward error in the last call that worked on the members, in host arrays that
   may be null. The error is NaN where there is no solution. */
ARBORLU_API arborlu_status arborlu_get_members(arborlu_solver* solver, arborlu_status* statuses,
                                               double* backward_errors);

/* The cause of that status, for a member counted from 0. Valid until the next call that works on the members.
 */
ARBORLU_API const char* arborlu_member_message(const arborlu_solver* solver, int64_t member);

/* The inertia of each member, in a host array of three numbers for each. A member that has none gets -1, -1,
 * -1 and a status. */
ARBORLU_API arborlu_status arborlu_get_member_inertias(arborlu_solver* solver, int64_t* counts);

/* The determinant of each member, in host arrays of two numbers and of one for each. A member that has none
 * gets NaN and a status. */
ARBORLU_API arborlu_status arborlu_get_member_determinants(arborlu_solver* solver, double* phases,
                                                           double* log_abs);

/* NaN for an unknown statistic. */
ARBORLU_API double arborlu_get_statistic(const arborlu_solver* solver, arborlu_statistic statistic);

#ifdef __cplusplus
}
#endif

#endif
