weir_add_library(weir_compare
  SOURCES command.cc comparison.cc judge.cc match.cc publish.cc render_data.cc render_text.cc
    settings.cc
  PUBLIC weir_cli weir_results weir_stats)
