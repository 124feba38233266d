weir_add_test(stats_test SOURCES summary_test.cc LIBRARIES weir_stats)
