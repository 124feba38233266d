weir_add_library(weir_replay SOURCES command.cc difference.cc
  PUBLIC weir_cli
  PRIVATE $<TARGET_NAME_IF_EXISTS:weir_azure>)
