weir_add_test(rabbitmq_commands_test SOURCES explain_test.cc import_test.cc review_test.cc replay_test.cc
    loops_test.cc routes_test.cc
  LIBRARIES weir_rabbitmq weir_explain_command weir_replay_command weir_sweep_command
    weir_test_commands)
