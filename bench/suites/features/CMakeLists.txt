weir_add_rows(weir_feature_rows
  SOURCES cases.cc locked_queue.cc overflow_file.cc port.cc rows.cc weir_flows.cc weir_lanes.cc
    weir_ordered.cc
  LIBRARIES weir_queue_rows weir::spill)
# A large unit would make the compiler inline less of the queues than a user's program does.
set_target_properties(weir_feature_rows PROPERTIES UNITY_BUILD OFF)
