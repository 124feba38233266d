weir_add_test(metrics_test SOURCES metrics_test.cc LIBRARIES weir::spill weir_test_support)
