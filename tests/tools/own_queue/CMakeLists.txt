weir_add_test(own_queue_test SOURCES own_queue_test.cc
  LIBRARIES weir_sweep_format weir_test_commands
  PROGRAMS own-queues own-queues-module weir)
target_compile_definitions(own_queue_test PRIVATE
  WEIR_OWN_QUEUES="$<TARGET_FILE:own-queues>" WEIR_OWN_MODULE="$<TARGET_FILE:own-queues-module>")
