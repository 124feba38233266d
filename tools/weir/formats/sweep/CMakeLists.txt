weir_add_library(weir_sweep_format
  SOURCES result_json.cc
  PUBLIC weir_io)
