arborlu_layer(base OpenMP::OpenMP_CXX fmt::fmt)
arborlu_layer(sparse arborlu_base)
arborlu_layer(io arborlu_base ZLIB::ZLIB)
arborlu_layer(comm arborlu_base MPI::MPI_CXX)
arborlu_layer(analysis arborlu_sparse arborlu_dep::AMD_STATIC ${CMAKE_DL_LIBS})
target_include_directories(arborlu_analysis SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
set_source_files_properties(analysis/library_orderings.cpp PROPERTIES COMPILE_DEFINITIONS ARBORLU_METIS_FILE="${METIS_FILE}")
arborlu_layer(plan arborlu_analysis)
arborlu_layer(CplusplusFactor arborlu_plan)
arborlu_layer(CplusplusFactor/cpu arborlu_cplusplusfactor arborlu_dep::OpenBLAS)
if(ARBORLU_CUDA)
  arborlu_layer(CplusplusFactor/cuda arborlu_cplusplusfactor
                CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})
else()
  arborlu_layer(CplusplusFactor/no_cuda arborlu_cplusplusfactor)
  add_library(arborlu_cuda ALIAS arborlu_no_cuda)
endif()
arborlu_layer(CplusplusFactor/grid arborlu_cplusplusfactor arborlu_comm)
arborlu_layer(solver arborlu_grid arborlu_cpu arborlu_cuda)
arborlu_layer(capi arborlu_solver arborlu_io)
target_compile_definitions(arborlu_capi PRIVATE ARBORLU_VERSION_TEXT="${PROJECT_VERSION}")

add_library(arborlu SHARED $<TARGET_OBJECTS:arborlu_capi>)
target_include_directories(arborlu PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(arborlu PRIVATE arborlu_capi)
target_link_options(arborlu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map
                                    LINKER:--no-undefined LINKER:--as-needed ${ARBORLU_RPATH_OPTION})
set_target_properties(arborlu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(ArborLU::arborlu ALIAS arborlu)
arborlu_static_library()
add_subdirectory(superlu)

# These layers only direct the work, once for each scalar type, and inlining doubles the time to compile them.
# Below -O2, GCC keeps the empty loops that make and destroy an Array's elements.
foreach(layer arborlu_cplusplusfactor arborlu_grid arborlu_solver arborlu_capi)
  target_compile_options(${layer} PRIVATE "$<$<CONFIG:Release>:-O2;-fno-inline-functions>" $<$<CONFIG:None>:-O0>)
endforeach()
set_source_files_properties(CplusplusFactor/grid/trial_panel.cpp CplusplusFactor/reorder.cpp
                            CplusplusFactor/search_levels.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)  # Their loops are long.
