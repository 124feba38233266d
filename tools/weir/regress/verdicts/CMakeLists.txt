weir_add_library(weir_verdicts
  SOURCES costs.cc judge.cc match.cc
  PUBLIC weir_compare_format weir_counts_format weir_significance)
