weir_add_rows(weir_mqtt_rows SOURCES rows.cc LIBRARIES weir::broker weir_workload)
