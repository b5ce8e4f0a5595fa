# arborlu_mpi_test(NAME RANKS TARGET [ARGUMENT...]) runs a program under mpiexec, also as root and on few cores.
function(arborlu_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 600 ENVIRONMENT "${ARBORLU_MPI_ENVIRONMENT}")
endfunction()
set(ARBORLU_MPI_ENVIRONMENT OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMP_WAIT_POLICY=passive)

# arborlu_mpi_example(NAME RANKS LIBRARY SOURCE [ARGUMENT...]) builds an example, which is a test too.
function(arborlu_mpi_example name ranks library source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  if(ARBORLU_TESTS)
    arborlu_mpi_test(example.${name} ${ranks} ${name} ${ARGN})
  endif()
endfunction()
