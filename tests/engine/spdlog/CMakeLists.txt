if(TARGET spdlog::spdlog)
  weir_add_test(spdlog_sink_test SOURCES sink_test.cc
    LIBRARIES weir::queue weir_family spdlog::spdlog
    LABELS threads native)
endif()
