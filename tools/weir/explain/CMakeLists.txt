# What each broker's reader builds on; the command then links the readers.
weir_add_library(weir_explanation SOURCES configuration.cc explanation.cc PUBLIC weir_cli)
weir_add_library(weir_explain SOURCES command.cc
  PUBLIC weir_explanation
  PRIVATE weir_azure weir_rabbitmq)
