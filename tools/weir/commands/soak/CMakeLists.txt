weir_add_library(weir_soak_command
  SOURCES audit.cc command.cc phase.cc stress.cc witness.cc
  PUBLIC weir_cli weir::queue
  PRIVATE weir::spill)
