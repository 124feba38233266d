weir_add_test(flow_test SOURCES property_test.cc rules_test.cc threads_test.cc
  LIBRARIES weir::queue
  LABELS threads)
