! SuperLU_DIST's Fortran interface on a 2D grid: each rank makes its own rows, and the factors are used twice.
program superlu_real
  use mpi
  use superlu_mod
  implicit none
#include "superlu_dist_config.fh"
#ifdef _LONGINT
  integer, parameter :: int_t = 8
#else
  integer, parameter :: int_t = 4
#endif
  integer, parameter :: m_loc = 40
  integer(superlu_ptr) :: grid, options, a, scale_perm, lu, solve, stat
  integer(int_t) :: row_starts(m_loc + 1), columns(3 * m_loc)
  real(8) :: values(3 * m_loc), row_sums(m_loc), b(m_loc), berr(1)
  integer :: ranks, rank, n, first, nnz, i, j, pass, info

  call MPI_Init(info)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, info)
  call f_create_gridinfo_handle(grid)
  call f_superlu_gridinit(MPI_COMM_WORLD, 1, ranks, grid)
  call get_GridInfo(grid, iam=rank)

  ! Convection and diffusion in 1D. Indices count from 0.
  n = m_loc * ranks
  first = m_loc * rank
  nnz = 0
  row_starts(1) = 0
  do i = 1, m_loc
    do j = max(first + i - 2, 0), min(first + i, n - 1)
      nnz = nnz + 1
      columns(nnz) = j
      values(nnz) = merge(3d0, -1 + (j - first - i + 1) / 2d0, j == first + i - 1)
    end do
    row_starts(i + 1) = nnz
    row_sums(i) = sum(values(row_starts(i) + 1:nnz))
  end do

  call f_create_SuperMatrix_handle(a)
  call f_create_options_handle(options)
  call f_create_SuperLUStat_handle(stat)
  call f_dcreate_ScalePerm_handle(scale_perm)
  call f_dcreate_LUstruct_handle(lu)
  call f_dcreate_SOLVEstruct_handle(solve)
  call f_dCreate_CompRowLoc_Mat_dist(a, n, n, nnz, m_loc, first, values, columns, row_starts, SLU_NR_loc, SLU_D, SLU_GE)
  call f_set_default_options(options)
  call set_superlu_options(options, RowPerm=NOROWPERM, ColPerm=MMD_AT_PLUS_A, PrintStat=NO)
  call f_dScalePermstructInit(n, n, scale_perm)
  call f_dLUstructInit(n, n, lu)
  call f_PStatInit(stat)

  do pass = 1, 2
    b = pass * row_sums
    call f_pdgssvx(options, a, scale_perm, b, m_loc, 1, grid, lu, solve, berr, stat, info)
    if (info /= 0 .or. .not. all(abs(b - pass) < 1d-12)) error stop 'wrong solution'
    if (rank == 0) print '(a, es9.2)', 'backward error', berr
    call set_superlu_options(options, Fact=FACTORED)
  end do

  call f_PStatFree(stat)
  call f_Destroy_SuperMat_Store_dist(a)
  call f_dScalePermstructFree(scale_perm)
  call f_dDestroy_LU_SOLVE_struct(options, n, grid, lu, solve)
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
