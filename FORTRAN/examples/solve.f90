! Solves a small system whose diagonal has a zero, then solves for two columns with new values.
program solve
  use, intrinsic :: iso_fortran_env, only: real64
  use arborlu
  implicit none
  integer, parameter :: row_starts(4) = [1, 3, 5, 7], columns(6) = [2, 3, 1, 2, 1, 3]
  real(real64), parameter :: values(6) = [2, 1, 4, 1, 1, 3], b(3) = [7, 6, 10]
  real(real64) :: x(3), both(3, 2)
  type(arborlu_solver) :: solver
  integer :: status

  call arborlu_create(solver, ARBORLU_DOUBLE, status)
  if (status == ARBORLU_SUCCESS) call arborlu_analyse(solver, 3, row_starts, columns, values, status)
  if (status == ARBORLU_SUCCESS) call arborlu_factor(solver, status)
  if (status == ARBORLU_SUCCESS) call arborlu_solve(solver, b, x, status)

  both = reshape([b, -b], [3, 2])
  if (status == ARBORLU_SUCCESS) call arborlu_refactor(solver, values / 2, status)
  if (status == ARBORLU_SUCCESS) call arborlu_solve(solver, both, status)
  if (status /= ARBORLU_SUCCESS) error stop arborlu_status_name(status) // ': ' // arborlu_message(solver)
  call arborlu_destroy(solver)

  print '(a, 3f6.2)', 'x =', x
  if (.not. all(abs([x - [1, 2, 3], both(:, 1) - 2 * x, both(:, 2) + 2 * x]) < 1d-12)) error stop 'wrong solution'
end program
