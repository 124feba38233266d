weir_add_test(stats_test SOURCES stats_test.cc LIBRARIES weir_stats)
