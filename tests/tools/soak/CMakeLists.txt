weir_add_test(soak_test SOURCES soak_test.cc LIBRARIES weir_soak_command weir_test_commands LABELS threads)
