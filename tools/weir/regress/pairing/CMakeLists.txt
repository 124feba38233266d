weir_add_library(weir_pairing
  SOURCES find_programs.cc neighbour.cc pairs.cc program.cc project.cc survey.cc
  PUBLIC weir_verdicts)
