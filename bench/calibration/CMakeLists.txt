# Starts thousands of times in a calibration, so it links as little as it can.
add_executable(weir-calibration main.cc)
target_link_libraries(weir-calibration PRIVATE weir::queue benchmark::benchmark)
target_compile_options(weir-calibration PRIVATE -O2)
weir_configure_target(weir-calibration)
