weir_add_library(weir_history_command
  SOURCES command.cc render.cc
  PUBLIC weir_trends
  PRIVATE weir_report)
