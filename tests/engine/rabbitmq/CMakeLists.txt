# The broker's rules are tested against its recordings, in tests/tools/rabbitmq.
if(TARGET weir_broker)
  weir_add_test(rabbitmq_test SOURCES broker_test.cc confirm_test.cc lifetime_test.cc threads_test.cc
    LIBRARIES weir::broker
    LABELS threads)
endif()
