weir_add_library(weir_counts_command
  SOURCES callgrind.cc command.cc
  PUBLIC weir_counts_format weir_gate_command)
