weir_add_test(io_test SOURCES cli_test.cc io_test.cc LIBRARIES weir_test_commands)
