weir_add_library(weir_broker_common
  SOURCES document.cc
  PUBLIC weir_cli weir::queue)
