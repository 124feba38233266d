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
  find_library(WEIR_ICONV iconv)  # glibc has its own, but conda-forge's header hides that.
endif()

# A project that embeds weir gets weir::bench if its packages happen to be installed, and builds it
# only by linking it. Looking for a package that the project builds itself could be a fatal error.
function(weir_find_bench_packages)
  foreach(target absl::strings benchmark::benchmark TBB::tbb)
    if(TARGET ${target})
      get_target_property(installed ${target} IMPORTED)
      if(NOT installed)
        return()
      endif()
    endif()
  endforeach()
  find_package(absl CONFIG QUIET)
  find_package(benchmark CONFIG QUIET)
  find_package(PkgConfig QUIET)
  if(absl_FOUND AND benchmark_FOUND AND PKG_CONFIG_FOUND)
    pkg_check_modules(HWLOC QUIET IMPORTED_TARGET hwloc)
    set(benchmark_VERSION ${benchmark_VERSION} PARENT_SCOPE)
    set(weir_can_build_bench ${HWLOC_FOUND} PARENT_SCOPE)
  endif()
endfunction()
if(NOT WEIR_BUILD_TOOLS AND NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  weir_find_bench_packages()
endif()

# For SpdlogSink's rows, tests and example.
if(WEIR_BUILD_TOOLS OR WEIR_BUILD_TESTS)
  find_package(spdlog CONFIG QUIET)
endif()

if(WEIR_BUILD_TESTS)
  find_package(GTest REQUIRED)
endif()
