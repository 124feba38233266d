weir_add_library(weir_compare_command
  SOURCES command.cc judge.cc match.cc publish.cc render_data.cc render_text.cc
  PUBLIC weir_compare_format)
