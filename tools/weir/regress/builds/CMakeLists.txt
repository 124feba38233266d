weir_add_library(weir_builds
  SOURCES checkout.cc
  PUBLIC weir_pairing)
