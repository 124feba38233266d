# The limit is for the compiler and the processor that docs/performance.md names.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
   OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
add_test(NAME code_size_test
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/code_size_test ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(code_size_test PROPERTIES LABELS engine)
