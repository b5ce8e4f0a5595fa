! The constants of SuperLU_DIST's Fortran interface, with the values that they have there.
module superlupara_mod
  implicit none
  integer, parameter :: superlu_ptr = 8  ! The kind of a handle.

  integer, parameter :: NO = 0, YES = 1
  integer, parameter :: DOFACT = 0, SamePattern = 1, SamePattern_SameRowPerm = 2, FACTORED = 3
  integer, parameter :: NOROWPERM = 0, LargeDiag_MC64 = 1, LargeDiag_HWPM = 2, MY_PERMR = 3
  integer, parameter :: NATURAL = 0, MMD_ATA = 1, MMD_AT_PLUS_A = 2, COLAMD = 3, METIS_AT_PLUS_A = 4, PARMETIS = 5
  ! These two are one less than in C. Both select nested dissection: a handle has no way to take a permutation.
  integer, parameter :: ZOLTAN = 6, MY_PERMC = 7
  integer, parameter :: NOTRANS = 0, TRANS = 1, CONJ = 2
  integer, parameter :: NOEQUIL = 0, ROW = 1, COL = 2, BOTH = 3
  integer, parameter :: NOREFINE = 0, SLU_SINGLE = 1, SLU_DOUBLE = 2, SLU_EXTRA = 3

  integer, parameter :: SLU_NC = 0, SLU_NCP = 1, SLU_NR = 2, SLU_SC = 3, SLU_SCP = 4, SLU_SR = 5, SLU_DN = 6, &
                        SLU_NR_loc = 7
  integer, parameter :: SLU_S = 0, SLU_D = 1, SLU_C = 2, SLU_Z = 3
  integer, parameter :: SLU_GE = 0, SLU_TRLU = 1, SLU_TRUU = 2, SLU_TRL = 3, SLU_TRU = 4, SLU_SYL = 5, &
                        SLU_SYU = 6, SLU_HEL = 7, SLU_HEU = 8
end module superlupara_mod
