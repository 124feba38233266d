# The only code here that instantiates the queues, but for the plugin.
weir_add_library(weir_any_queue SOURCES any_queue.cc PUBLIC weir::queue PRIVATE weir::spill)
# So the tests of all types run the code that users get.
target_compile_options(weir_any_queue PRIVATE $<$<CONFIG:Release>:-O2>)
weir_add_library(weir_family SOURCES family.cc threads.cc PUBLIC weir_any_queue GTest::gmock)

weir_add_test(family_test
  SOURCES batch_test.cc event_loop_test.cc expiry_test.cc flush_test.cc lifetime_test.cc
    limits_test.cc linger_test.cc pool_test.cc races_test.cc room_test.cc set_limits_test.cc
    shares_test.cc take_test.cc waiting_test.cc
  LIBRARIES weir_family
  LABELS threads)

add_library(weir_test_plugin MODULE plugin.cc)
target_include_directories(weir_test_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_test_plugin PRIVATE weir::queue)
weir_configure_target(weir_test_plugin)
# A library that has one of GCC's unique symbols is never unloaded.
target_compile_options(weir_test_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

# It forks, changes stacks, reads malloc's figures and installs seccomp filters, which the
# sanitizers and qemu do not bear.
weir_add_test(process_test
  SOURCES fiber_test.cc fork_test.cc memory_test.cc plugin_test.cc sandbox_test.cc
  LIBRARIES weir_family ${CMAKE_DL_LIBS}
  PROGRAMS weir_test_plugin
  LABELS unsanitized native)
target_compile_definitions(process_test PRIVATE WEIR_TEST_PLUGIN="$<TARGET_FILE:weir_test_plugin>")
