cmake_minimum_required(VERSION 3.21)
project(weir VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A lock-free queue with exact limits, and the kit that measures it")

# A project that embeds weir gets the libraries that need no other package.
option(WEIR_BUILD_BROKER "Build weir::broker" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_TOOLS "Build weir and weir-bench" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_TESTS "Build the tests and examples" OFF)
option(WEIR_UNITY "Compile each target's sources together, which parses slow headers once" ON)
option(WEIR_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(tools/cmake/targets.cmake)
include(tools/cmake/dependencies.cmake)

add_subdirectory(engine)
if(WEIR_BUILD_TOOLS)
  add_subdirectory(bench)
  add_subdirectory(tools/weir)
endif()
if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
