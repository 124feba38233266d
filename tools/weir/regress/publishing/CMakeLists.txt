weir_add_library(weir_publishing
  SOURCES publish.cc render_data.cc render_text.cc
  PUBLIC weir_compare_format)
