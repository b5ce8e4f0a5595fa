find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# The eight drivers differ only in main.cpp's macros, so the rest is compiled once.
add_library(arborlu_driver OBJECT driver/driver.cpp driver/job.cpp driver/known_solution.cpp driver/options.cpp
            driver/outputs.cpp driver/problem.cpp driver/progress.cpp driver/report.cpp driver/streams.cpp
            driver/summary.cpp driver/world.cpp)
target_link_libraries(arborlu_driver PRIVATE arborlu CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
if(ARBORLU_MPI)
  target_link_libraries(arborlu_driver PRIVATE MPI::MPI_CXX)
  set_source_files_properties(driver/world.cpp PROPERTIES COMPILE_DEFINITIONS ARBORLU_MPI)
endif()
# These run once, and take several times as long to compile when optimised.
set_source_files_properties(driver/options.cpp driver/report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_custom_target(drivers)
set(letters s d c z)
set(scalars ARBORLU_FLOAT ARBORLU_DOUBLE ARBORLU_COMPLEX_FLOAT ARBORLU_COMPLEX_DOUBLE)
foreach(letter scalar IN ZIP_LISTS letters scalars)
  foreach(name p${letter}drive p${letter}drive3d)
    add_executable(${name} driver/main.cpp)
    target_compile_definitions(${name} PRIVATE DRIVER_NAME="${name}" DRIVER_SCALAR=${scalar}
                               DRIVER_IS_3D=$<STREQUAL:${name},p${letter}drive3d>)
    target_link_libraries(${name} PRIVATE arborlu_driver arborlu Threads::Threads)
    add_dependencies(drivers ${name})
    set_property(GLOBAL APPEND PROPERTY ARBORLU_DRIVERS ${name})
  endforeach()
endforeach()

foreach(language c cpp)
  add_executable(simple_${language} simple.${language})
  target_link_libraries(simple_${language} PRIVATE arborlu)
  add_test(NAME example_simple_${language} COMMAND simple_${language})
  set_tests_properties(example_simple_${language} PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2 3\n(x = 2 4 6|inertia = 2 1 0)\n$")
  add_executable(factors_${language} factors.${language})
  target_link_libraries(factors_${language} PRIVATE arborlu)
  add_test(NAME example_factors_${language} COMMAND factors_${language})
  set_tests_properties(example_factors_${language} PROPERTIES PASS_REGULAR_EXPRESSION
    "^variances = 0.75 1 0.75\nenergy of the sample = 1.69\ndet D = 4\nresponse = 2\nline = 0.5 . 2.5 t\n$")
endforeach()

add_executable(pardiso_c pardiso.c)
target_link_libraries(pardiso_c PRIVATE arborlu_pardiso)
add_test(NAME example_pardiso COMMAND pardiso_c)
set_tests_properties(example_pardiso PROPERTIES PASS_REGULAR_EXPRESSION "^x = .1, 2, 3., and 1 eigenvalue")

if(ARBORLU_CUDA)
  add_executable(enqueue_c enqueue.c)
  target_link_libraries(enqueue_c PRIVATE arborlu CUDA::cudart_static)
  add_test(NAME example_enqueue COMMAND enqueue_c)
  set_tests_properties(example_enqueue PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2\nsingular\n$"
                       SKIP_REGULAR_EXPRESSION "no usable GPU")
endif()

if(ARBORLU_MPI)
  add_subdirectory(superlu)
endif()

foreach(name batch features)
  add_executable(${name}_c ${name}.c)
  target_link_libraries(${name}_c PRIVATE arborlu m)
  add_test(NAME example_${name} COMMAND ${name}_c)
endforeach()
set_tests_properties(example_batch PROPERTIES PASS_REGULAR_EXPRESSION "^success 4\nsingular\nsuccess 1 2 3\n$")
set_tests_properties(example_features PROPERTIES PASS_REGULAR_EXPRESSION
  "^x = 1 2 3 4, to within .e-1.\ncondition = 12, determinant = 5\nnullity = 1, with entries of 0.5\n.*x = 1 2 3 4\n$")
