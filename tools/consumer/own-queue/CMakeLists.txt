# Measures a queue and a payload of your own. Copy this folder, and see docs/your-own-queue.md.
cmake_minimum_required(VERSION 3.21)
project(mine CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(WEIR_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_URL} GIT_TAG ${WEIR_TAG})
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED COMPONENTS bench)
endif()

add_executable(mine mine.cc)
target_link_libraries(mine PRIVATE weir::bench)

# The same queue, for weir sweep --module.
add_library(mine-module MODULE mine.cc)
target_link_libraries(mine-module PRIVATE weir::bench_module)
