/* SuperLU_DIST's matrix descriptors. Indices count from 0. Include superlu_defs.h, which declares int_t. */
#ifndef __SUPERLU_SUPERMATRIX
#define __SUPERLU_SUPERMATRIX

typedef enum { SLU_NC, SLU_NCP, SLU_NR, SLU_SC, SLU_SCP, SLU_SR, SLU_DN, SLU_NR_loc } Stype_t;
typedef enum { SLU_S, SLU_D, SLU_C, SLU_Z } Dtype_t;
typedef enum { SLU_GE, SLU_TRLU, SLU_TRUU, SLU_TRL, SLU_TRU, SLU_SYL, SLU_SYU, SLU_HEL, SLU_HEU } Mtype_t;

typedef struct {
  Stype_t Stype; /* which struct Store points to */
  Dtype_t Dtype;
  Mtype_t Mtype;
  int_t nrow, ncol; /* of the whole matrix */
  void* Store;
} SuperMatrix;

/* SLU_NC: compressed columns. */
typedef struct {
  int_t nnz;
  void* nzval;
  int_t* rowind;
  int_t* colptr;
} NCformat;

/* SLU_NR: compressed rows. */
typedef struct {
  int_t nnz;
  void* nzval;
  int_t* colind;
  int_t* rowptr;
} NRformat;

/* SLU_DN: column-major. */
typedef struct {
  int_t lda;
  void* nzval;
} DNformat;

/* SLU_NR_loc: this rank's m_loc compressed rows, from global row fst_row on, with global column indices. */
typedef struct {
  int_t nnz_loc;
  int_t m_loc;
  int_t fst_row;
  void* nzval;
  int_t* rowptr;
  int_t* colind;
} NRformat_loc;

#endif
