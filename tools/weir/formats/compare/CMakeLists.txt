weir_add_library(weir_compare_format
  SOURCES comparison.cc settings.cc
  PUBLIC weir_cli weir_results_format)
