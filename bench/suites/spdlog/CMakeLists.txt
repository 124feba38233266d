if(TARGET spdlog::spdlog)
  weir_add_rows(weir_spdlog_rows SOURCES rows.cc LIBRARIES weir::queue spdlog::spdlog)
endif()
