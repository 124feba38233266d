weir_add_library(weir_results SOURCES host.cc read.cc results.cc PUBLIC weir_io PRIVATE weir_stats)
