/* The enumerations of SuperLU_DIST's interface. docs/migration.md says what ArborLU makes of each option.
   The guard is serial SuperLU's too, whose header of this name declares the same types. */
#ifndef __SUPERLU_ENUM_CONSTS
#define __SUPERLU_ENUM_CONSTS

typedef enum { NO, YES } yes_no_t;
typedef enum { DOFACT, SamePattern, SamePattern_SameRowPerm, FACTORED } fact_t;
typedef enum { NOROWPERM, LargeDiag_MC64, LargeDiag_HWPM, MY_PERMR } rowperm_t;
#define LargeDiag_AWPM LargeDiag_HWPM
typedef enum {
  NATURAL,
  MMD_ATA,
  MMD_AT_PLUS_A,
  COLAMD,
  METIS_AT_PLUS_A,
  PARMETIS,
  METIS_ATA,
  ZOLTAN,
  MY_PERMC
} colperm_t;
typedef enum { NOTRANS, TRANS, CONJ } trans_t;
typedef enum { NOEQUIL, ROW, COL, BOTH } DiagScale_t;
typedef enum { NOREFINE, SLU_SINGLE, SLU_DOUBLE, SLU_EXTRA } IterRefine_t;
typedef enum { ONE_NORM, TWO_NORM, INF_NORM } norm_t;
typedef enum { SILU, SMILU_1, SMILU_2, SMILU_3 } milu_t;

/* Indices into the utime and ops arrays of SuperLUStat_t. */
typedef enum {
  COLPERM,
  ROWPERM,
  RELAX,
  ETREE,
  EQUIL,
  SYMBFAC,
  DIST,
  FACT,
  COMM,
  COMM_DIAG,
  COMM_RIGHT,
  COMM_DOWN,
  SOL_COMM,
  SOL_GEMM,
  SOL_TRSM,
  SOL_TOT,
  RCOND,
  SOLVE,
  REFINE,
  TRSV,
  GEMV,
  FERR,
  NPHASES
} PhaseType;

#endif
