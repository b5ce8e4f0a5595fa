arborlu_layer(base OpenMP::OpenMP_CXX fmt::fmt)
arborlu_layer(sparse arborlu_base)
arborlu_layer(io arborlu_base ZLIB::ZLIB)
arborlu_layer(analysis arborlu_sparse arborlu_dep::METIS arborlu_dep::AMD)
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
arborlu_layer(solver arborlu_cpu arborlu_cuda)
arborlu_layer(capi arborlu_solver arborlu_io)
target_compile_definitions(arborlu_capi PRIVATE ARBORLU_VERSION_TEXT="${PROJECT_VERSION}")

add_library(arborlu SHARED $<TARGET_OBJECTS:arborlu_capi>)
target_include_directories(arborlu PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(arborlu PRIVATE arborlu_capi)
target_link_options(arborlu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map
                                    LINKER:--no-undefined)
set_target_properties(arborlu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# These layers only direct the work, once for each scalar type, and take twice as long to compile at -O3.
foreach(layer arborlu_cplusplusfactor arborlu_solver arborlu_capi)
  target_compile_options(${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
