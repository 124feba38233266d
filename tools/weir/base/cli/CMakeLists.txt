weir_add_library(weir_cli
  SOURCES command.cc console.cc exit.cc name_filter.cc output_folder.cc progress.cc table.cc
  PUBLIC weir_io
  PRIVATE CLI11::CLI11)
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
