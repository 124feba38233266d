weir_add_test(regressions_test
  SOURCES compare_test.cc counts_test.cc gate_test.cc history_test.cc pairs_test.cc reading_test.cc
    samples.cc
  LIBRARIES weir_bisect_command weir_counts_command weir_history_command weir_test_commands
  PROGRAMS weir weir-bench weir-calibration weir-counts)
# Valgrind cannot run a sanitized program.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(regressions_test PRIVATE WEIR_NO_VALGRIND)
endif()
