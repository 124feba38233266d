weir_add_test(report_test SOURCES browser_test.cc report_test.cc samples.cc
  LIBRARIES weir_report_command weir_test_commands)
