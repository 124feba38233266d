weir_add_library(weir_counts SOURCES baseline.cc callgrind.cc command.cc PUBLIC weir_gate)
