weir_add_library(weir_gate_command
  SOURCES calibrate.cc checkout.cc command.cc neighbour.cc pairs.cc profile.cc program.cc survey.cc
  PUBLIC weir_compare_command)
