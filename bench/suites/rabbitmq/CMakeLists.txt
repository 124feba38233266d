weir_add_rows(weir_rabbitmq_rows SOURCES rows.cc LIBRARIES weir::broker)
