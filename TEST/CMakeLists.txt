find_package(GTest REQUIRED)
include(GoogleTest)
arborlu_test(analysis arborlu_analysis)
arborlu_test(io arborlu_io)
