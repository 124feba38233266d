add_executable(regressions-subject subject.cc)
target_link_libraries(regressions-subject PRIVATE benchmark::benchmark)
weir_configure_target(regressions-subject)
add_executable(regressions-marked-subject marked_subject.cc)
weir_configure_target(regressions-marked-subject)

weir_add_test(regressions_test
  SOURCES callgrind_test.cc compare_test.cc counts_test.cc gate_test.cc history_test.cc hosts_test.cc
    pairs_test.cc profile_test.cc project_test.cc reading_test.cc
    samples.cc stats_test.cc
  LIBRARIES weir_bisect_command weir_compare_command weir_gate_command weir_harness
    weir_history_command weir_test_commands
  PROGRAMS regressions-marked-subject regressions-subject weir weir-bench weir-calibration weir-counts)
# Valgrind cannot run a sanitized program.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(regressions_test PRIVATE WEIR_NO_VALGRIND)
endif()
