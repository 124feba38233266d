weir_add_library(weir_run_command
  SOURCES command.cc document.cc merge.cc own_case.cc passes.cc print.cc publish.cc summary.cc
  PUBLIC weir_case_flags weir_cli weir_harness weir_report weir_results_format)
