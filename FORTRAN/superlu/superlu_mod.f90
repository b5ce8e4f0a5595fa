! SuperLU_DIST's accessors for what its handles point to. The other routines are externals named f_*.
module superlu_mod
  use superlupara_mod
  implicit none
  private :: take, give, access_rows, access_options

contains

  subroutine take(argument, field)
    integer, intent(out), optional :: argument
    integer, intent(in) :: field
    if (present(argument)) argument = field
  end subroutine

  subroutine give(argument, field)
    integer, intent(in), optional :: argument
    integer, intent(inout) :: field
    if (present(argument)) field = argument
  end subroutine

  ! These two pass an array's elements to f_get_* or f_set_*.
  subroutine access_rows(accessor, a, f)
    external :: accessor
    integer(superlu_ptr), intent(in) :: a
    integer, intent(inout) :: f(5)
    call accessor(a, f(1), f(2), f(3), f(4), f(5))
  end subroutine

  subroutine access_options(accessor, opt, f)
    external :: accessor
    integer(superlu_ptr), intent(in) :: opt
    integer, intent(inout) :: f(11)
    call accessor(opt, f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11))
  end subroutine

  subroutine get_GridInfo(grid, iam, nprow, npcol, npdep)
    integer(superlu_ptr), intent(in) :: grid
    integer, intent(out), optional :: iam, nprow, npcol, npdep
    external :: f_get_gridinfo3d
    integer :: f(4)
    call f_get_gridinfo3d(grid, f(1), f(2), f(3), f(4))
    call take(iam, f(1))
    call take(nprow, f(2))
    call take(npcol, f(3))
    call take(npdep, f(4))
  end subroutine

  subroutine get_SuperMatrix(a, nrow, ncol)
    integer(superlu_ptr), intent(in) :: a
    integer, intent(out), optional :: nrow, ncol
    external :: f_get_SuperMatrix
    integer :: f(2)
    call f_get_SuperMatrix(a, f(1), f(2))
    call take(nrow, f(1))
    call take(ncol, f(2))
  end subroutine

  subroutine set_SuperMatrix(a, nrow, ncol)
    integer(superlu_ptr), intent(in) :: a
    integer, intent(in), optional :: nrow, ncol
    external :: f_set_SuperMatrix
    integer :: f(2)
    call get_SuperMatrix(a, f(1), f(2))
    call give(nrow, f(1))
    call give(ncol, f(2))
    call f_set_SuperMatrix(a, f(1), f(2))
  end subroutine

  subroutine get_CompRowLoc_Matrix(a, nrow, ncol, nnz_loc, nrow_loc, fst_row)
    integer(superlu_ptr), intent(in) :: a
    integer, intent(out), optional :: nrow, ncol, nnz_loc, nrow_loc, fst_row
    external :: f_get_CompRowLoc_Matrix
    integer :: f(5)
    call access_rows(f_get_CompRowLoc_Matrix, a, f)
    call get_SuperMatrix(a, nrow, ncol)
    call take(nnz_loc, f(3))
    call take(nrow_loc, f(4))
    call take(fst_row, f(5))
  end subroutine

  subroutine set_CompRowLoc_Matrix(a, nrow, ncol, nnz_loc, nrow_loc, fst_row)
    integer(superlu_ptr), intent(in) :: a
    integer, intent(in), optional :: nrow, ncol, nnz_loc, nrow_loc, fst_row
    external :: f_get_CompRowLoc_Matrix, f_set_CompRowLoc_Matrix
    integer :: f(5)
    call set_SuperMatrix(a, nrow, ncol)
    call access_rows(f_get_CompRowLoc_Matrix, a, f)
    call give(nnz_loc, f(3))
    call give(nrow_loc, f(4))
    call give(fst_row, f(5))
    call access_rows(f_set_CompRowLoc_Matrix, a, f)
  end subroutine

  subroutine get_superlu_options(opt, Fact, Equil, ParSymbFact, ColPerm, RowPerm, IterRefine, Trans, &
                                 ReplaceTinyPivot, SolveInitialized, RefineInitialized, PrintStat)
    integer(superlu_ptr), intent(in) :: opt
    integer, intent(out), optional :: Fact, Equil, ParSymbFact, ColPerm, RowPerm, IterRefine, Trans, &
      ReplaceTinyPivot, SolveInitialized, RefineInitialized, PrintStat
    external :: f_get_superlu_options
    integer :: f(11)
    call access_options(f_get_superlu_options, opt, f)
    call take(Fact, f(1))
    call take(Equil, f(2))
    call take(ParSymbFact, f(3))
    call take(ColPerm, f(4))
    call take(RowPerm, f(5))
    call take(IterRefine, f(6))
    call take(Trans, f(7))
    call take(ReplaceTinyPivot, f(8))
    call take(SolveInitialized, f(9))
    call take(RefineInitialized, f(10))
    call take(PrintStat, f(11))
  end subroutine

  subroutine set_superlu_options(opt, Fact, Equil, ParSymbFact, ColPerm, RowPerm, IterRefine, Trans, &
                                 ReplaceTinyPivot, SolveInitialized, RefineInitialized, PrintStat)
    integer(superlu_ptr), intent(in) :: opt
    integer, intent(in), optional :: Fact, Equil, ParSymbFact, ColPerm, RowPerm, IterRefine, Trans, &
      ReplaceTinyPivot, SolveInitialized, RefineInitialized, PrintStat
    external :: f_get_superlu_options, f_set_superlu_options
    integer :: f(11)
    call access_options(f_get_superlu_options, opt, f)
    call give(Fact, f(1))
    call give(Equil, f(2))
    call give(ParSymbFact, f(3))
    call give(ColPerm, f(4))
    call give(RowPerm, f(5))
    call give(IterRefine, f(6))
    call give(Trans, f(7))
    call give(ReplaceTinyPivot, f(8))
    call give(SolveInitialized, f(9))
    call give(RefineInitialized, f(10))
    call give(PrintStat, f(11))
    call access_options(f_set_superlu_options, opt, f)
  end subroutine

end module superlu_mod
