weir_add_library(weir_bisect_command
  SOURCES calibrate.cc command.cc repository.cc search.cc
  PUBLIC weir_builds weir_profiles weir_publishing)
