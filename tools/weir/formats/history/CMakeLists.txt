weir_add_library(weir_history_format
  SOURCES import.cc store.cc
  PUBLIC weir_compare_format
  PRIVATE absl::cleanup)
