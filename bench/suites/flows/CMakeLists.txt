weir_add_rows(weir_flow_rows SOURCES rows.cc LIBRARIES weir_queue_rows absl::synchronization)
target_compile_definitions(weir_flow_rows PRIVATE NDEBUG)  # As for bench/contenders/mutexes.cc.
