weir_add_library(weir_builds
  SOURCES checkout.cc git.cc recipe.cc working_tree.cc
  PUBLIC weir_pairing)
