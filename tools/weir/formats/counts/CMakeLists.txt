weir_add_library(weir_counts_format
  SOURCES baseline.cc
  PUBLIC weir_io)
