weir_add_library(weir_history_format
  SOURCES analyse.cc import.cc shifts.cc store.cc
  PUBLIC weir_compare_format
  PRIVATE absl::cleanup)
