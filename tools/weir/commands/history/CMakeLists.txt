weir_add_library(weir_history_command
  SOURCES command.cc render.cc
  PUBLIC weir_compare_command weir_history_format
  PRIVATE weir_report)
