weir_add_library(weir_profiles
  SOURCES counts.cc profile.cc
  PUBLIC weir_pairing)
