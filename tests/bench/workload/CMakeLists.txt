weir_add_test(workload_test SOURCES real_clock_test.cc message_stream_test.cc virtual_clock_test.cc
  LIBRARIES weir_workload LABELS threads)

# Millions of messages on one thread, in which a sanitizer would find nothing new.
weir_add_test(theory_test SOURCES theory_test.cc LIBRARIES weir_workload LABELS unsanitized)
