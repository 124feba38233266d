weir_add_rows(weir_flow_rows SOURCES rows.cc LIBRARIES weir::queue absl::synchronization)
