weir_add_library(weir_report_command
  SOURCES command.cc
  PUBLIC weir_report)
