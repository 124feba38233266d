weir_add_library(weir_stats SOURCES summary.cc)
