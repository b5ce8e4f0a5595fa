// The drivers: pxgssvx, pxgssvx3d and pxgssvx_ABglobal.
#pragma once

#include "superlu/factors.h"

namespace arborlu::superlu {

template <class T, class LUstruct>
Factors<T>* factors_in(LUstruct* lu) {
  return lu == nullptr ? nullptr : static_cast<Factors<T>*>(lu->Llu);
}

template <class T>
void check_columns(const Columns<T>& b) {
  require(b.count >= 0, bad_nrhs, "nrhs is negative");
  if (b.count == 0) return;
  require(b.stride >= b.rows, bad_ldb, "ldb is less than the number of rows");
  require(b.values != nullptr || b.rows == 0, bad_b, "B is null");
}

// PETSc turns refinement off and gives one element of berr for any number of columns.
template <class R>
void write_errors(const superlu_dist_options_t& options, const std::vector<double>& errors, R* berr) {
  if (options.IterRefine != NOREFINE && berr != nullptr) std::copy(errors.begin(), errors.end(), berr);
}

// With SLU_NC every rank has all of A and B. The solver reads those of rank 0, and the others get its X.
template <class T, class ScalePerm, class LUstruct>
void drive(Stype_t storage, superlu_dist_options_t* options, const SuperMatrix* matrix, ScalePerm* scale_perm,
           T* values, int ldb, int nrhs, const Grid& grid, LUstruct* lu, Real<T>* berr, SuperLUStat_t* stat) {
  Block<T> a{};
  Columns<T> b{};
  together(grid.comm, [&] {
    check(options);
    a = block_of<T>(matrix, storage);
    b = {values, a.count, ldb, nrhs};
    check_columns(b);
    if (storage == SLU_NC && rank_in(grid.comm) != 0) a.count = b.rows = 0;
    require(lu != nullptr && scale_perm != nullptr && scale_perm->perm_r != nullptr &&
                scale_perm->perm_c != nullptr,
            bad_scale_perm, "the LUstruct or the ScalePermstruct was not set up");
    if (lu->Llu == nullptr) lu->Llu = new Factors<T>;
    if (options->Fact == FACTORED) factors_in<T>(lu)->require_factors(a);
  });
  Factors<T>& factors = *factors_in<T>(lu);
  if (options->Fact != FACTORED) factors.factor(*options, a, scale_perm->perm_c, grid, stat);
  if (nrhs > 0) {
    write_errors(*options, factors.solve(*options, b, grid.comm, stat), berr);
    if (storage == SLU_NC)
      for (int j = 0; j < nrhs; ++j) MPI_Bcast(b[j], static_cast<int>(a.n), mpi_type_of<T>(), 0, grid.comm);
    else
      options->SolveInitialized = YES;
  }
  factors.publish(options->Equil == YES, *scale_perm, grid.comm);
}

}  // namespace arborlu::superlu
