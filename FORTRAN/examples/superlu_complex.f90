! SuperLU_DIST's Fortran interface on a 3D grid, for the complex matrix in the file that the argument names.
program superlu_complex
  use mpi
  use superlu_mod
  implicit none
  integer, parameter :: most_rows = 10000
  integer(superlu_ptr) :: grid, options, a, scale_perm, lu, solve, stat
  complex(8), save :: b(most_rows), xtrue(most_rows)
  real(8) :: berr(1)
  integer(8) :: nnz = 0  ! Wide enough for either int_t.
  integer :: ranks, rank, layers, m, n, m_loc, ldb, ldx, info
  character(4096) :: path

  call MPI_Init(info)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, info)
  layers = 2 - mod(ranks, 2)
  call f_create_gridinfo3d_handle(grid)
  call f_superlu_gridinit3d(MPI_COMM_WORLD, ranks / layers, 1, layers, grid)
  call get_GridInfo(grid, iam=rank, npdep=layers)

  call f_create_SuperMatrix_handle(a)
  call get_command_argument(1, path)
  call f_zcreate_matrix_x_b_3d(trim(path) // char(0), a, m, n, nnz, 1, b, ldb, xtrue, ldx, grid)
  if (n < 0) error stop 'no matrix'
  call get_CompRowLoc_Matrix(a, nrow_loc=m_loc)

  call f_create_options_handle(options)
  call f_create_SuperLUStat_handle(stat)
  call f_zcreate_ScalePerm_handle(scale_perm)
  call f_zcreate_LUstruct_handle(lu)
  call f_zcreate_SOLVEstruct_handle(solve)
  call f_set_default_options(options)
  call set_superlu_options(options, RowPerm=NOROWPERM)
  call f_zScalePermstructInit(m, n, scale_perm)
  call f_zLUstructInit(m, n, lu)
  call f_PStatInit(stat)

  call f_pzgssvx3d(options, a, scale_perm, b, ldb, 1, grid, lu, solve, berr, stat, info)
  if (info /= 0 .or. .not. all(abs(b(:m_loc) - xtrue(:m_loc)) < 1d-8)) error stop 'wrong solution'
  if (rank == 0) print '(a, i0, a, i0, a, i0)', 'solved n = ', n, ', nnz = ', nnz, ', layers = ', layers

  call f_PStatFree(stat)
  call f_Destroy_CompRowLoc_Mat_dist(a)
  call f_zScalePermstructFree(scale_perm)
  call f_zDestroy_LU_SOLVE_struct_3d(options, n, grid, lu, solve)
  call f_zDestroy_A3d_gathered_on_2d(solve, grid)
  call f_superlu_gridexit(grid)
  call f_destroy_SOLVEstruct_handle(solve)
  call f_destroy_LUstruct_handle(lu)
  call f_destroy_ScalePerm_handle(scale_perm)
  call f_destroy_SuperLUStat_handle(stat)
  call f_destroy_options_handle(options)
  call f_destroy_SuperMatrix_handle(a)
  call f_destroy_gridinfo_handle(grid)
  call MPI_Finalize(info)
end program
