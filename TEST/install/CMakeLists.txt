# `check.sh fetched` builds the library again, so only .ci/run has it.
foreach(check installed packages)
  add_test(NAME install.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${PROJECT_BINARY_DIR})
  set_tests_properties(install.${check} PROPERTIES LABELS install TIMEOUT 600 RESOURCE_LOCK install_manifest)
endforeach()
