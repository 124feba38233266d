# Each part asks only for the packages that it needs.
find_package(Threads REQUIRED)

if(WEIR_BUILD_BROKER OR WEIR_BUILD_TOOLS)
  find_package(absl REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
endif()

if(WEIR_BUILD_TOOLS)
  find_package(benchmark REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(yaml-cpp REQUIRED)
  if(NOT TARGET yaml-cpp::yaml-cpp)  # Before 0.8.
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
  endif()
  pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
endif()

if(WEIR_BUILD_TESTS)
  find_package(GTest REQUIRED)
endif()
