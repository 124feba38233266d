weir_add_library(weir_counts_command
  SOURCES command.cc
  PUBLIC weir_profiles weir_publishing)
