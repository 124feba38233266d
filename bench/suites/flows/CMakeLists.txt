weir_add_rows(weir_flow_rows SOURCES rows.cc LIBRARIES weir_queue_rows absl::synchronization)
