weir_add_library(weir_trends
  SOURCES analyse.cc shifts.cc
  PUBLIC weir_history_format weir_significance)
