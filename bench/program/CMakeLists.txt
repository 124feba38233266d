weir_add_library(weir_bench_plan SOURCES plan.cc PUBLIC weir_harness PRIVATE absl::strings)

add_library(weir_bench_main OBJECT flags.cc line_reporter.cc main.cc watchdog.cc)
weir_configure_target(weir_bench_main)
target_link_libraries(weir_bench_main
  PUBLIC weir_bench_plan weir_case_flags weir_contender_support absl::str_format absl::strings
    benchmark::benchmark)
# From 1.8 a time needs a unit, which earlier versions refuse.
if(benchmark_VERSION VERSION_GREATER_EQUAL 1.8)
  target_compile_definitions(weir_bench_main PRIVATE WEIR_SECONDS_SUFFIX="s")
else()
  target_compile_definitions(weir_bench_main PRIVATE WEIR_SECONDS_SUFFIX="")
endif()

# weir::bench is the same program with only the queue's rows, as one archive for a user to add to.
add_library(weir_bench STATIC)
add_library(weir::bench ALIAS weir_bench)
set_target_properties(weir_bench PROPERTIES EXPORT_NAME bench LINKER_LANGUAGE CXX)
foreach(part weir_bench_main weir_bench_plan weir_case_flags weir_contender_objects
    weir_contender_support weir_harness weir_queue_rows)
  target_sources(weir_bench PRIVATE $<TARGET_OBJECTS:${part}>)
  add_dependencies(weir_bench ${part})
endforeach()
set(kit_headers
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bench/contenders/include>)
target_include_directories(weir_bench SYSTEM INTERFACE ${kit_headers})
target_link_libraries(weir_bench INTERFACE weir::queue absl::status absl::statusor absl::str_format
  absl::strings absl::synchronization absl::time benchmark::benchmark
  $<BUILD_INTERFACE:PkgConfig::HWLOC> $<INSTALL_INTERFACE:weir::hwloc>)
find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  target_link_libraries(weir_bench INTERFACE TBB::tbb)
  target_compile_definitions(weir_bench INTERFACE WEIR_BENCH_HAS_TBB)
endif()
# Nothing refers to a contender or to a source of rows, so the linker would leave them out.
target_link_options(weir_bench INTERFACE
  LINKER:--whole-archive,$<TARGET_FILE:$<TARGET_NAME:weir_bench>>,--no-whole-archive)

# For the same source as a module of `weir sweep`, which needs only headers.
add_library(weir_bench_module INTERFACE)
add_library(weir::bench_module ALIAS weir_bench_module)
set_target_properties(weir_bench_module PROPERTIES EXPORT_NAME bench_module)
target_compile_definitions(weir_bench_module INTERFACE WEIR_BENCH_MODULE)
target_include_directories(weir_bench_module SYSTEM INTERFACE ${kit_headers})
target_link_libraries(weir_bench_module INTERFACE weir::queue)

if(WEIR_BUILD_TOOLS)
  add_executable(weir-bench)
  target_link_libraries(weir-bench PRIVATE weir_bench_main weir_rows)
  # So that whatever builds the program can then install the archive too.
  add_dependencies(weir-bench weir_bench)
endif()
