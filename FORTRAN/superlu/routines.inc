// The f_ routines for one scalar. d.cpp and z.cpp each include this, after their header and after they define
// T, the C++ scalar; Scalar, the C one; X(name), which adds the letter; PX(name), which adds p and the
// letter; and F_X(name) and F_PX(name), which begin the routine with f_ before that.
#include "handles.h"
#include "problem.h"

using namespace arborlu::superlu;

namespace {

using Options = Handle<superlu_dist_options_t>;
using ScalePerm = Handle<X(ScalePermstruct_t)>;
using LUstruct = Handle<X(LUstruct_t)>;
using SolveStruct = Handle<X(SOLVEstruct_t)>;

}  // namespace

F_X(create_scaleperm_handle)(ScalePerm scale_perm) { create(scale_perm); }
F_X(create_lustruct_handle)(LUstruct lu) { create(lu); }
F_X(create_solvestruct_handle)(SolveStruct solve) { create(solve); }

F_X(scalepermstructinit)(int& m, int& n, ScalePerm scale_perm) { X(ScalePermstructInit)(m, n, scale_perm); }
F_X(scalepermstructfree)(ScalePerm scale_perm) { X(ScalePermstructFree)(scale_perm); }
F_X(lustructinit)(int& /*m*/, int& n, LUstruct lu) { X(LUstructInit)(n, lu); }
F_X(lustructfree)(LUstruct lu) { X(LUstructFree)(lu); }
F_X(solvefinalize)(Options options, SolveStruct solve) { X(SolveFinalize)(options, solve); }

F_X(destroy_lu_solve_struct)
(Options options, int& /*n*/, Handle<AnyGrid> /*grid*/, LUstruct lu, SolveStruct solve) {
  X(LUstructFree)(lu);
  X(SolveFinalize)(options, solve);
}

F_X(destroy_lu_solve_struct_3d)
(Options options, int& /*n*/, Handle<AnyGrid> /*grid*/, LUstruct lu, SolveStruct solve) {
  X(LUstructFree)(lu);
  X(SolveFinalize)(options, solve);
}

F_X(destroy_a3d_gathered_on_2d)(SolveStruct solve, Handle<AnyGrid> grid) {
  X(Destroy_A3d_gathered_on_2d)(solve, &grid->layers);
}

F_X(create_comprowloc_mat_dist)
(Handle<SuperMatrix> a, int& m, int& n, int& nnz_loc, int& m_loc, int& fst_row, Scalar* values,
 int_t* columns, int_t* row_starts, Stype_t& stype, Dtype_t& dtype, Mtype_t& mtype) {
  X(Create_CompRowLoc_Matrix_dist)
  (a, m, n, nnz_loc, m_loc, fst_row, values, columns, row_starts, stype, dtype, mtype);
}

F_PX(gssvx)
(Options options, Handle<SuperMatrix> a, ScalePerm scale_perm, Scalar* b, int& ldb, int& nrhs,
 Handle<AnyGrid> grid, LUstruct lu, SolveStruct solve, double* berr, Handle<SuperLUStat_t> stat, int& info) {
  PX(gssvx)(options, a, scale_perm, b, ldb, nrhs, &grid->plane, lu, solve, berr, stat, &info);
  PStatPrint(options, stat, nullptr);
}

F_PX(gssvx3d)
(Options options, Handle<SuperMatrix> a, ScalePerm scale_perm, Scalar* b, int& ldb, int& nrhs,
 Handle<AnyGrid> grid, LUstruct lu, SolveStruct solve, double* berr, Handle<SuperLUStat_t> stat, int& info) {
  PX(gssvx3d)(options, a, scale_perm, b, ldb, nrhs, &grid->layers, lu, solve, berr, stat, &info);
  PStatPrint(options, stat, nullptr);
}

namespace {

void create_matrix(const char* name, std::size_t length, SuperMatrix* a, int& m, int& n, int_t& nnz, int nrhs,
                   T* b, int& ldb, T* xtrue, int& ldx, const AnyGrid& grid) {
  int ranks = 0;
  if (grid.rank() >= 0) MPI_Comm_size(grid.comm(), &ranks);
  const bool made = create_problem(file_name(name, length), grid.rank(), ranks, nrhs, a, nnz, b, xtrue);
  m = n = a->nrow;
  ldb = ldx = made ? local_rows(a).m_loc : 0;
}

}  // namespace

F_X(create_matrix_x_b)
(const char* name, Handle<SuperMatrix> a, int& m, int& n, int_t& nnz, int& nrhs, T* b, int& ldb, T* xtrue,
 int& ldx, Handle<AnyGrid> grid, std::size_t length) {
  create_matrix(name, length, a, m, n, nnz, nrhs, b, ldb, xtrue, ldx, *grid);
}

F_X(create_matrix_x_b_3d)
(const char* name, Handle<SuperMatrix> a, int& m, int& n, int_t& nnz, int& nrhs, T* b, int& ldb, T* xtrue,
 int& ldx, Handle<AnyGrid> grid, std::size_t length) {
  create_matrix(name, length, a, m, n, nnz, nrhs, b, ldb, xtrue, ldx, *grid);
}
