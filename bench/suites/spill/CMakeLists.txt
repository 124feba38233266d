weir_add_rows(weir_spill_rows SOURCES metrics_rows.cc spill_rows.cc LIBRARIES weir::spill)
