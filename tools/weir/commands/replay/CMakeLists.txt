weir_add_library(weir_replay_command
  SOURCES command.cc difference.cc
  PUBLIC weir_brokers)
