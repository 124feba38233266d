weir_add_library(weir_run_command
  SOURCES command.cc document.cc merge.cc own_case.cc print.cc publish.cc summary.cc undecided.cc
  PUBLIC weir_cli weir_harness weir_report weir_results_format)
