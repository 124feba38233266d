add_executable(weir-counts allocations.cc main.cc)
target_include_directories(weir-counts PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weir-counts PRIVATE weir::queue)
weir_configure_target(weir-counts)
# The same code under every build type. Valgrind 3.19 cannot read Clang's debug information.
target_compile_options(weir-counts PRIVATE -O2 -g0)
target_compile_definitions(weir-counts PRIVATE NDEBUG
  "WEIR_BUILD=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, ${CMAKE_SYSTEM_PROCESSOR}\"")
set_target_properties(weir-counts PROPERTIES UNITY_BUILD OFF)
