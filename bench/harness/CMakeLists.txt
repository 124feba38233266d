set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cc)
set(flags_file ${CMAKE_CURRENT_BINARY_DIR}/flags.txt)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_directory_property(directory_flags COMPILE_OPTIONS)
list(JOIN directory_flags " " directory_flags)
file(WRITE ${flags_file} "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${directory_flags}")
add_custom_target(weir_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
    "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" -DFLAGS_FILE=${flags_file}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/build_info.cmake
  BYPRODUCTS ${build_info} COMMENT "Recording the commit" VERBATIM)
set_source_files_properties(${build_info} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

weir_add_library(weir_harness
  SOURCES conditions.cc floors.cc histogram.cc host.cc quota.cc
    registry.cc sample.cc target.cc team.cc timer.cc
    topology.cc work.cc ${build_info}
  PUBLIC absl::status absl::statusor Threads::Threads
  PRIVATE absl::str_format absl::strings PkgConfig::HWLOC)
add_dependencies(weir_harness weir_build_info)
