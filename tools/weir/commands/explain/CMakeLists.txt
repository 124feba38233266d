weir_add_library(weir_explain_command
  SOURCES command.cc render.cc
  PUBLIC weir_brokers)
