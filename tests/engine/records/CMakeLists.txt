weir_add_test(records_test SOURCES calls_test.cc property_test.cc LIBRARIES weir::queue)
weir_add_test(records_threads_test SOURCES threads_test.cc LIBRARIES weir::queue LABELS threads)
weir_add_test(records_memory_test SOURCES memory_test.cc LIBRARIES weir::queue LABELS unsanitized)
target_compile_options(records_memory_test PRIVATE -O1)
