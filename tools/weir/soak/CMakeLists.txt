weir_add_library(weir_soak
  SOURCES audit.cc command.cc phase.cc traffic.cc witness.cc
  PUBLIC weir_cli weir::queue)
