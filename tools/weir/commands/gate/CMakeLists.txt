weir_add_library(weir_gate_command
  SOURCES calibrate.cc command.cc
  PUBLIC weir_builds weir_profiles weir_publishing)
