# A user's project, which tools/test-install copies out of the checkout and builds.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(WEIR_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_URL} GIT_TAG ${WEIR_TAG})
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED)
endif()

enable_testing()
foreach(library IN LISTS LIBRARIES)
  add_executable(${library} ${library}.cc)
  target_link_libraries(${library} PRIVATE weir::${library})
  add_test(NAME ${library} COMMAND ${library})
endforeach()
