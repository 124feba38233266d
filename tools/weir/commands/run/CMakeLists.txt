weir_add_library(weir_run_command
  SOURCES command.cc document.cc merge.cc print.cc summary.cc
  PUBLIC weir_cli weir_harness weir_results_format
  PRIVATE weir_report)
