add_executable(own-queues own_queues.cc)
target_link_libraries(own-queues PRIVATE weir::bench)
weir_configure_target(own-queues)

add_library(own-queues-module MODULE own_queues.cc)
target_link_libraries(own-queues-module PRIVATE weir::bench_module)
weir_configure_target(own-queues-module)

weir_add_test(suite_test
  SOURCES audit_test.cc conditions_test.cc curves_test.cc features_test.cc harness_test.cc limits_test.cc
    locked_queue_test.cc plan_test.cc program_test.cc topology_test.cc working_test.cc
  LIBRARIES weir_bench_plan weir_rows PkgConfig::HWLOC
  PROGRAMS own-queues)
target_compile_definitions(suite_test PRIVATE WEIR_OWN_QUEUES="$<TARGET_FILE:own-queues>")
