# The shipped workloads are compiled in, so that an installed weir needs no files beside it.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${workloads})
set(entries "")
foreach(workload IN LISTS workloads)
  cmake_path(GET workload STEM name)
  file(READ ${workload} text)
  string(APPEND entries "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_workloads.inc CONTENT "@entries@" @ONLY)

weir_add_library(weir_sweep_command
  SOURCES advice.cc advised_code.cc command.cc describe.cc doubts.cc drain_steps.cc flows.cc
    inputs.cc limit_search.cc make_experiment.cc output.cc runner.cc samples.cc setting_values.cc
    settings.cc sizing.cc terminal.cc workload_file.cc
  PUBLIC weir_cli weir_sweep_format weir_traces_format weir_workload
  PRIVATE weir_brokers weir_report)
target_include_directories(weir_sweep_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_sources(weir_sweep_command PRIVATE own_queue.cc)
target_link_libraries(weir_sweep_command PRIVATE ${CMAKE_DL_LIBS})
