# `weir run` links this alone.
weir_add_library(weir_case_flags SOURCES case_flags.cc
  PUBLIC absl::statusor weir::queue PRIVATE absl::strings)

weir_add_rows(weir_queue_rows
  SOURCES cases.cc crowded.cc curves.cc custom.cc keys.cc paced.cc receiving.cc rows.cc session.cc
    targets.cc traffic.cc worker.cc working.cc
  LIBRARIES weir_case_flags weir_contender_objects)
target_link_libraries(weir_rows INTERFACE $<TARGET_OBJECTS:weir_contender_objects>)
