weir_add_library(weir_compare_command
  SOURCES command.cc
  PUBLIC weir_publishing weir_verdicts)
