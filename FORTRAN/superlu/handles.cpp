// The f_ routines that do not depend on the scalar.
#include "handles.h"

#include <cstring>

using namespace arborlu::superlu;

namespace {

// An option may be given any integer, which the drivers then check.
template <class Enum>
void set(Enum& field, int value) {
  std::memcpy(&field, &value, sizeof value);
}

}  // namespace

FORTRAN_ROUTINE(f_create_gridinfo_handle)(Handle<AnyGrid> grid) { create(grid); }
FORTRAN_ROUTINE(f_create_gridinfo3d_handle)(Handle<AnyGrid> grid) { create(grid); }
FORTRAN_ROUTINE(f_create_options_handle)(Handle<superlu_dist_options_t> options) { create(options); }
FORTRAN_ROUTINE(f_create_supermatrix_handle)(Handle<SuperMatrix> a) { create(a); }
FORTRAN_ROUTINE(f_create_superlustat_handle)(Handle<SuperLUStat_t> stat) { create(stat); }

FORTRAN_ROUTINE(f_destroy_gridinfo_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_options_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_scaleperm_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_lustruct_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_solvestruct_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_supermatrix_handle)(Handle<void> handle) { destroy(handle); }
FORTRAN_ROUTINE(f_destroy_superlustat_handle)(Handle<void> handle) { destroy(handle); }

FORTRAN_ROUTINE(f_superlu_gridinit)(MPI_Fint& comm, int& nprow, int& npcol, Handle<AnyGrid> grid) {
  grid->is_3d = false;
  superlu_gridinit(MPI_Comm_f2c(comm), nprow, npcol, &grid->plane);
}

FORTRAN_ROUTINE(f_superlu_gridmap)
(MPI_Fint& comm, int& nprow, int& npcol, int* map, int& ldmap, Handle<AnyGrid> grid) {
  grid->is_3d = false;
  superlu_gridmap(MPI_Comm_f2c(comm), nprow, npcol, map, ldmap, &grid->plane);
}

FORTRAN_ROUTINE(f_superlu_gridinit3d)
(MPI_Fint& comm, int& nprow, int& npcol, int& npdep, Handle<AnyGrid> grid) {
  grid->is_3d = true;
  superlu_gridinit3d(MPI_Comm_f2c(comm), nprow, npcol, npdep, &grid->layers);
}

FORTRAN_ROUTINE(f_superlu_gridexit)(Handle<AnyGrid> grid) {
  superlu_gridexit(&grid->plane);
  superlu_gridexit3d(&grid->layers);
}

FORTRAN_ROUTINE(f_get_gridinfo)(Handle<AnyGrid> grid, int& iam, int& nprow, int& npcol) {
  iam = grid->rank();
  nprow = grid->is_3d ? grid->layers.nprow : grid->plane.nprow;
  npcol = grid->is_3d ? grid->layers.npcol : grid->plane.npcol;
}

FORTRAN_ROUTINE(f_get_gridinfo3d)(Handle<AnyGrid> grid, int& iam, int& nprow, int& npcol, int& npdep) {
  f_get_gridinfo_(grid, iam, nprow, npcol);
  npdep = grid->is_3d ? grid->layers.npdep : 1;
}

FORTRAN_ROUTINE(f_get_supermatrix)(Handle<SuperMatrix> a, int& nrow, int& ncol) {
  nrow = a->nrow;
  ncol = a->ncol;
}

FORTRAN_ROUTINE(f_set_supermatrix)(Handle<SuperMatrix> a, int& nrow, int& ncol) {
  a->nrow = nrow;
  a->ncol = ncol;
}

FORTRAN_ROUTINE(f_get_comprowloc_matrix)
(Handle<SuperMatrix> a, int& nrow, int& ncol, int& nnz_loc, int& m_loc, int& fst_row) {
  f_get_supermatrix_(a, nrow, ncol);
  const auto& store = *static_cast<const NRformat_loc*>(a->Store);
  nnz_loc = store.nnz_loc;
  m_loc = store.m_loc;
  fst_row = store.fst_row;
}

FORTRAN_ROUTINE(f_set_comprowloc_matrix)
(Handle<SuperMatrix> a, int& nrow, int& ncol, int& nnz_loc, int& m_loc, int& fst_row) {
  f_set_supermatrix_(a, nrow, ncol);
  auto& store = *static_cast<NRformat_loc*>(a->Store);
  store.nnz_loc = nnz_loc;
  store.m_loc = m_loc;
  store.fst_row = fst_row;
}

FORTRAN_ROUTINE(f_get_superlu_options)
(Handle<superlu_dist_options_t> options, int& fact, int& equil, int& parallel_symbolic, int& column_order,
 int& row_order, int& refine, int& trans, int& replace_tiny, int& solve_ready, int& refine_ready,
 int& print) {
  fact = options->Fact;
  equil = options->Equil;
  parallel_symbolic = options->ParSymbFact;
  column_order = options->ColPerm;
  row_order = options->RowPerm;
  refine = options->IterRefine;
  trans = options->Trans;
  replace_tiny = options->ReplaceTinyPivot;
  solve_ready = options->SolveInitialized;
  refine_ready = options->RefineInitialized;
  print = options->PrintStat;
}

FORTRAN_ROUTINE(f_set_superlu_options)
(Handle<superlu_dist_options_t> options, int& fact, int& equil, int& parallel_symbolic, int& column_order,
 int& row_order, int& refine, int& trans, int& replace_tiny, int& solve_ready, int& refine_ready,
 int& print) {
  set(options->Fact, fact);
  set(options->Equil, equil);
  set(options->ParSymbFact, parallel_symbolic);
  set(options->ColPerm, column_order);
  set(options->RowPerm, row_order);
  set(options->IterRefine, refine);
  set(options->Trans, trans);
  set(options->ReplaceTinyPivot, replace_tiny);
  set(options->SolveInitialized, solve_ready);
  set(options->RefineInitialized, refine_ready);
  set(options->PrintStat, print);
}

FORTRAN_ROUTINE(f_set_default_options)(Handle<superlu_dist_options_t> options) {
  set_default_options_dist(options);
}
FORTRAN_ROUTINE(f_pstatinit)(Handle<SuperLUStat_t> stat) { PStatInit(stat); }
FORTRAN_ROUTINE(f_pstatfree)(Handle<SuperLUStat_t> stat) { PStatFree(stat); }
FORTRAN_ROUTINE(f_destroy_comprowloc_mat_dist)(Handle<SuperMatrix> a) { Destroy_CompRowLoc_Matrix_dist(a); }
FORTRAN_ROUTINE(f_destroy_supermat_store_dist)(Handle<SuperMatrix> a) { Destroy_SuperMatrix_Store_dist(a); }

// Programs call this for a debugging build's count of allocations, which there is not.
FORTRAN_ROUTINE(f_check_malloc)(int& /*rank*/) {}
