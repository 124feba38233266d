weir_add_library(weir_results_format
  SOURCES contest.cc host.cc programs.cc ratio.cc read.cc results.cc summary_file.cc
  PUBLIC weir_io weir_stats
  PRIVATE absl::str_format)
