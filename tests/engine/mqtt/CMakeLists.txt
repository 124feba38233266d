if(NOT TARGET weir_broker)
  return()
endif()
weir_add_test(mqtt_test
  SOURCES session_test.cc topics_test.cc queue_limit_test.cc back_pressure_test.cc
    metrics_test.cc accounting_test.cc listener_test.cc waiting_test.cc
  LIBRARIES weir::broker
  LABELS threads)
weir_add_test(mqtt_memory_test SOURCES memory_test.cc wakeups_test.cc LIBRARIES weir::broker
  LABELS unsanitized native)
