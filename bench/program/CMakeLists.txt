weir_add_library(weir_bench_plan SOURCES plan.cc PUBLIC weir_harness PRIVATE absl::strings)

add_executable(weir-bench flags.cc line_reporter.cc main.cc)
weir_configure_target(weir-bench)
target_link_libraries(weir-bench PRIVATE weir_bench_plan weir_rows absl::strings benchmark::benchmark)
# From 1.8 a time needs a unit, which earlier versions refuse.
if(benchmark_VERSION VERSION_GREATER_EQUAL 1.8)
  target_compile_definitions(weir-bench PRIVATE WEIR_SECONDS_SUFFIX="s")
else()
  target_compile_definitions(weir-bench PRIVATE WEIR_SECONDS_SUFFIX="")
endif()
