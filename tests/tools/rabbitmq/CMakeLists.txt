weir_add_test(rabbitmq_commands_test SOURCES explain_test.cc review_test.cc replay_test.cc
  LIBRARIES weir_explain weir_replay weir_sweep weir_test_commands)
