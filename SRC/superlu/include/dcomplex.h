/* The complex scalar of SuperLU_DIST's z functions. */
#ifndef __SUPERLU_DCOMPLEX
#define __SUPERLU_DCOMPLEX

typedef struct {
  double r, i;
} doublecomplex;

#endif
