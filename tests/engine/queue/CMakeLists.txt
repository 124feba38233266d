weir_add_test(queue_test
  SOURCES features_test.cc limits_test.cc memory_test.cc pool_test.cc sharded_test.cc sharing_test.cc
    stalls_test.cc threads_test.cc waiting_test.cc
  LIBRARIES weir::queue
  LABELS threads)

weir_add_test(lanes_test
  SOURCES event_loop_test.cc lanes_test.cc take_test.cc
  LIBRARIES weir::queue
  LABELS threads)

weir_add_test(fences_test SOURCES fences_test.cc LIBRARIES weir::queue LABELS threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  weir_add_test(intel_syntax_test SOURCES waiting_test.cc LIBRARIES weir::queue LABELS unsanitized native)
  target_compile_options(intel_syntax_test PRIVATE -masm=intel -fPIC -O1)
endif()

find_library(WEIR_RAPIDCHECK rapidcheck)
if(WEIR_RAPIDCHECK)
  weir_add_test(queue_property_test SOURCES lanes_property_test.cc property_test.cc LIBRARIES weir::queue ${WEIR_RAPIDCHECK})
else()
  message(WARNING "RapidCheck (librapidcheck-dev) is missing, so the property tests will not be built")
endif()
