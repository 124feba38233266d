weir_add_test(sweep_test SOURCES advice_test.cc command_test.cc log_test.cc trace_advice_test.cc
  trace_test.cc workload_file_test.cc
  LIBRARIES weir_sweep_command weir_test_commands)

# Millions of messages on one thread, in which a sanitizer would find nothing new.
weir_add_test(hit_rate_test SOURCES hit_rate_test.cc
  LIBRARIES weir_sweep_command weir_test_commands LABELS unsanitized)
