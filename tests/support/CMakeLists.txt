weir_add_library(weir_test_support SOURCES mutate.cc scratch.cc)
target_compile_definitions(weir_test_support PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(WEIR_BUILD_TOOLS)
  weir_add_library(weir_test_commands
    SOURCES commands.cc
    PUBLIC weir_cli weir_test_support
    PRIVATE GTest::gtest)
  target_compile_definitions(weir_test_commands PRIVATE WEIR_PROGRAM_DIR="${PROJECT_BINARY_DIR}/bin")
endif()
