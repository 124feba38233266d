weir_add_library(weir_run
  SOURCES command.cc document.cc merge.cc print.cc summary.cc
  PUBLIC weir_cli weir_harness weir_results weir_stats
  PRIVATE weir_report)
