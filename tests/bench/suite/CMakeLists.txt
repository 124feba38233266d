weir_add_test(suite_test SOURCES audit_test.cc harness_test.cc limits_test.cc plan_test.cc
  topology_test.cc working_test.cc
  LIBRARIES weir_bench_plan weir_rows PkgConfig::HWLOC)
