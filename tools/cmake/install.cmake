# cmake --install, the package config, and CPack's .deb and tarball. See docs/install.md.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
set(bundle_folder lib/weir)

install(DIRECTORY engine/include/weir TYPE INCLUDE)
install(TARGETS weir_queue weir_spill EXPORT weir-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION ${config_folder})
# Apart, so that the others can be found where the broker's dependencies cannot.
if(TARGET weir_broker)
  install(TARGETS weir_broker EXPORT weir-broker)
  install(EXPORT weir-broker NAMESPACE weir:: DESTINATION ${config_folder})
endif()
if(WEIR_BUILD_TOOLS)
  # <weir/bench.h> includes these by their paths in the repository, so they get a root of their own.
  set(kit_folder ${CMAKE_INSTALL_INCLUDEDIR}/weir/kit)
  install(DIRECTORY bench/contenders/include/weir TYPE INCLUDE)
  install(DIRECTORY bench/contenders DESTINATION ${kit_folder}/bench
    FILES_MATCHING PATTERN *.h PATTERN include EXCLUDE)
  install(FILES bench/harness/role.h bench/harness/spin.h bench/harness/timer.h
    DESTINATION ${kit_folder}/bench/harness)
  install(TARGETS weir_bench weir_bench_module EXPORT weir-bench INCLUDES DESTINATION ${kit_folder})
  install(EXPORT weir-bench NAMESPACE weir:: DESTINATION ${config_folder})
  install(DIRECTORY tools/consumer/own-queue TYPE DOC)
  get_target_property(bench_libraries weir_bench INTERFACE_LINK_LIBRARIES)
  if(TBB::tbb IN_LIST bench_libraries)
    set(bench_needs_tbb TRUE)
  endif()
endif()
configure_file(tools/cmake/weir-config.cmake.in config/weir-config.cmake @ONLY)
write_basic_package_version_file(config/weir-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/config/ DESTINATION ${config_folder})
# Its paths are relative, so that the installed tree can be moved.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE pc_include_folder)
configure_file(tools/cmake/weir.pc.in weir.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES README.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

if(WEIR_BUILD_TOOLS)
  set(programs weir weir-bench weir-calibration)
  file(RELATIVE_PATH to_bundle /${CMAKE_INSTALL_BINDIR} /${bundle_folder})
  # Set at once: the padding that CMake would leave for it makes the loader search the working folder.
  set_target_properties(${programs} PROPERTIES
    INSTALL_RPATH $ORIGIN/${to_bundle} INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  set(program_files)
  foreach(program IN LISTS programs)
    # Unlike RUNPATH, RPATH also serves the libraries that libraries need.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    list(APPEND program_files $<TARGET_FILE:${program}>)
  endforeach()
  install(TARGETS ${programs})

  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE library_folders)
  list(APPEND library_folders ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} /usr/local/lib)
  install(CODE "
    include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])
    weir_bundle(PROGRAMS [[${program_files}]] FOLDERS [[${library_folders}]]
      OBJDUMP [[${CMAKE_OBJDUMP}]] SYSROOT [[${CMAKE_SYSROOT}/]] DESTINATION ${bundle_folder})"
    COMPONENT bundle EXCLUDE_FROM_ALL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  # A package's dependencies can only be worked out on its own architecture.
  find_program(WEIR_DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(WEIR_DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_PACKAGE_FILE_NAME weir-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The weir project")
  set(CPACK_PACKAGE_DESCRIPTION
    "The C++ libraries with their headers, and the weir command with its benchmarks.")
  set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package.cmake)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, libabsl-dev, libpcre2-dev, valgrind")
  include(CPack)
endif()
