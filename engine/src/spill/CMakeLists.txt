add_library(weir_spill STATIC
  checksum.cc disk_buffer.cc disk_space.cc disk_stream.cc fork_guard.cc free_space.cc spill_file.cc
  spill_log.cc)
add_library(weir::spill ALIAS weir_spill)
set_target_properties(weir_spill PROPERTIES EXPORT_NAME spill POSITION_INDEPENDENT_CODE ON)
target_include_directories(weir_spill PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_spill PUBLIC weir::queue)
weir_configure_target(weir_spill)
