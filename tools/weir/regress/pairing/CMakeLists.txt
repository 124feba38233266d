weir_add_library(weir_pairing
  SOURCES neighbour.cc pairs.cc program.cc survey.cc
  PUBLIC weir_verdicts)
