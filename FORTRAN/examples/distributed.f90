! Each rank gives its own rows of a damped 1D Helmholtz operator as triplets, and gets those rows of the solution.
program distributed
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use arborlu
  implicit none
  integer, parameter :: count = 50
  complex(real64), parameter :: diagonal = (1.9_real64, 0.1_real64), beside = -1
  integer, allocatable :: rows(:), columns(:)
  complex(real64), allocatable :: values(:)
  complex(real64) :: b(count), x(count)
  type(arborlu_solver) :: solver
  integer :: rank, ranks, n, first, i, j, status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  n = count * ranks
  first = count * rank + 1
  rows = [((i, j = max(i - 1, 1), min(i + 1, n)), i = first, first + count - 1)]
  columns = [((j, j = max(i - 1, 1), min(i + 1, n)), i = first, first + count - 1)]
  values = merge(diagonal, beside, rows == columns)
  b = [(sum(values * columns, mask=rows == i), i = first, first + count - 1)]  ! So that x(j) = j.

  call arborlu_create(solver, ARBORLU_COMPLEX_DOUBLE, MPI_COMM_WORLD, status)
  if (status == ARBORLU_SUCCESS) call arborlu_set_local_rows(solver, first, count, status)
  if (status == ARBORLU_SUCCESS) call arborlu_analyse(solver, n, rows, columns, values, status, format=ARBORLU_TRIPLETS)
  if (status == ARBORLU_SUCCESS) call arborlu_factor(solver, status)
  if (status == ARBORLU_SUCCESS) call arborlu_solve(solver, b, x, status)
  if (status /= ARBORLU_SUCCESS) error stop arborlu_message(solver)

  if (rank == 0) print '(a, es9.2)', 'backward error', arborlu_get_statistic(solver, ARBORLU_STAT_BACKWARD_ERROR)
  if (.not. all(abs(x - [(i, i = first, first + count - 1)]) < 1d-9)) error stop 'wrong solution'
  call arborlu_destroy(solver)
  call MPI_Finalize()
end program
