weir_add_test(run_test SOURCES answer_test.cc command_test.cc curves_test.cc merge_test.cc summary_test.cc
  LIBRARIES weir_report weir_run_command weir_test_commands
  PROGRAMS weir weir-bench)
