weir_add_library(weir_replay SOURCES command.cc difference.cc
  PUBLIC weir_cli
  PRIVATE weir_azure weir_rabbitmq)
