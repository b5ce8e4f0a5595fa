file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_mpi ${sources})
target_link_libraries(test_mpi PRIVATE arborlu_support arborlu arborlu_system)
target_compile_options(test_mpi PRIVATE -O0)
# The library must find the hooks in main.cpp, and MPICH's header does not export them.
set_target_properties(test_mpi PROPERTIES CXX_VISIBILITY_PRESET default)

foreach(ranks 1 2 3 4 6 8)
  arborlu_mpi_test(mpi_on_${ranks} ${ranks} test_mpi)
endforeach()

foreach(ranks 1 3)
  arborlu_mpi_test(mpi_features_on_${ranks} ${ranks} test_features --mpi)
endforeach()

arborlu_mpi_test(mpi_factors_on_4 4 test_factors --mpi --gtest_filter=-SavedBytes*:*Tiles*:*Many*)

# Tests for one process, with the rows of each system divided among the ranks.
add_library(divide_rows MODULE divide/divide_rows.cpp)
target_link_libraries(divide_rows PRIVATE arborlu MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_link_options(divide_rows PRIVATE LINKER:--no-as-needed)
function(arborlu_divided_test name ranks target filter)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} env ARBORLU_TRIALS=150
           LD_PRELOAD=$<TARGET_FILE:divide_rows> $<TARGET_FILE:${target}> --gtest_filter=${filter} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 600 ENVIRONMENT "${ARBORLU_MPI_ENVIRONMENT}")
endfunction()
arborlu_divided_test(divided_features 3 test_features *Schur*:*Rank*:*Verdicts*:*Estimates*:*NullSpace*:*Mixed*:*RowMajor* --mpi)
arborlu_divided_test(divided_api 3 test_api Property*:Singular*:Symmetric*)
arborlu_divided_test(divided_factors 2 test_factors Inverse*:Parts*-*Batch*:*Tiles*:*Many* --mpi)

# The second rank rounds as an older processor would, and the two must still reach the same verdicts.
set(verdicts --mpi --gtest_filter=Verdicts*:Rank*)
arborlu_mpi_test(mpi_unlike_processors 1 test_features ${verdicts}
                 : ${MPIEXEC_NUMPROC_FLAG} 1 env OPENBLAS_CORETYPE=Nehalem $<TARGET_FILE:test_features> ${verdicts})

if(TARGET drivers)
  arborlu_mpi_test(mpi_driver_batch 3 pddrive3d -b 7 --generate cd2d-8 --nrhs 2 --repeat 1)
  arborlu_mpi_test(mpi_driver_3d 4 pddrive3d -r 1 -c 2 -d 2 --generate stokes3d-10 --repeat 1)
  arborlu_mpi_test(mpi_driver_2d 4 pzdrive -r 2 -c 2 --generate helm3d-16 --nrhs 3)
  arborlu_mpi_test(mpi_driver_missing_file 2 pddrive3d absent.mtx)
  arborlu_mpi_test(mpi_driver_wrong_grid 2 pddrive3d -d 3 --generate cd2d-4)
  add_test(NAME driver_dry_run COMMAND pddrive3d --dry-run -r 2 -c 2 -d 3 --generate cd3d-16)
  set_tests_properties(mpi_driver_3d PROPERTIES PASS_REGULAR_EXPRESSION "1 x 2 x 2.*Solved and checked")
  set_tests_properties(mpi_driver_2d PROPERTIES PASS_REGULAR_EXPRESSION "2 x 2 x 1.*Solved and checked")
  set_tests_properties(mpi_driver_missing_file PROPERTIES PASS_REGULAR_EXPRESSION "pddrive3d: absent.mtx")
  set_tests_properties(mpi_driver_wrong_grid PROPERTIES PASS_REGULAR_EXPRESSION "does not fit 2 ranks")
  set_tests_properties(driver_dry_run PROPERTIES PASS_REGULAR_EXPRESSION "Predicted for 2 x 2 x 3.*\n +11 ")
endif()
