weir_add_rows(weir_queue_rows
  SOURCES cases.cc custom.cc keys.cc receiving.cc rows.cc session.cc targets.cc traffic.cc worker.cc
    working.cc
  LIBRARIES weir_contender_objects)
target_link_libraries(weir_rows INTERFACE $<TARGET_OBJECTS:weir_contender_objects>)
