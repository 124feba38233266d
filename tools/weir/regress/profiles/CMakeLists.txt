weir_add_library(weir_profiles
  SOURCES callgrind.cc counts.cc profile.cc
  PUBLIC weir_pairing)
