find_package(GTest REQUIRED)
include(GoogleTest)
arborlu_test(io arborlu_io)
if(TARGET drivers)
  find_package(nlohmann_json REQUIRED)
  arborlu_test(drivers arborlu nlohmann_json::nlohmann_json)
  target_compile_definitions(test_drivers PRIVATE DRIVER_FOLDER="$<TARGET_FILE_DIR:pddrive>")
  add_dependencies(test_drivers drivers)
endif()
add_subdirectory(fuzz)

# Generators and checks. A test that uses checked_solver.h links the solver itself, after this.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(arborlu_support STATIC ${support_sources})
target_include_directories(arborlu_support PUBLIC . ${PROJECT_SOURCE_DIR}/SRC/include)
target_link_libraries(arborlu_support PUBLIC GTest::gtest)

arborlu_test(sparse arborlu_support arborlu_sparse)
