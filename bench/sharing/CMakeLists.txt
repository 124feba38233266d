weir_add_library(weir_sharing SOURCES simulation.cc PUBLIC weir::queue)
target_compile_options(weir_sharing PRIVATE -O1)

add_executable(weir-sharing main.cc)
target_link_libraries(weir-sharing PRIVATE weir_sharing)
weir_configure_target(weir-sharing)
