# The libraries that ArborLU builds on, each as a target.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)

# arborlu_import(NAME HEADER LIBRARY [SUFFIX...]) makes arborlu_dep::NAME for a library with no CMake package.
function(arborlu_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(${name}_LIBRARY ${library} PATH_SUFFIXES ${ARGN} REQUIRED)
  add_library(arborlu_dep::${name} UNKNOWN IMPORTED)
  set_target_properties(arborlu_dep::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

arborlu_import(METIS metis.h metis)
arborlu_import(AMD amd.h amd suitesparse)
arborlu_import(OpenBLAS openblas_config.h openblas openblas-openmp openblas)

if(ARBORLU_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
