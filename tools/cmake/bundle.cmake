# Run at install time. Copies every shared library that the programs need, except glibc's, which
# must match the machine's loader. CMake's own search does not look into a sysroot.
cmake_policy(VERSION 3.21)

function(weir_bundle)
  cmake_parse_arguments(ARG "" "OBJDUMP;SYSROOT;DESTINATION" "PROGRAMS;FOLDERS" ${ARGN})
  set(pending ${ARG_PROGRAMS})
  set(bundled)
  while(pending)
    list(POP_FRONT pending file)
    execute_process(COMMAND ${ARG_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers
      COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "NEEDED +[^\n]+" names "${headers}")
    list(TRANSFORM names REPLACE "NEEDED +" "")
    list(FILTER names EXCLUDE REGEX "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)")
    # TBB opens its allocator at run time, from its own folder, and silently uses malloc without it.
    if(names MATCHES "(^|;)libtbb\\.so")
      list(APPEND names libtbbmalloc.so.2)
    endif()
    foreach(name IN LISTS names)
      if(name IN_LIST bundled)
        continue()
      endif()
      unset(library)
      find_file(library ${name} PATHS ${ARG_FOLDERS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
      file(REAL_PATH ${library} library)
      file(INSTALL ${library} DESTINATION ${CMAKE_INSTALL_PREFIX}/${ARG_DESTINATION} RENAME ${name})
      list(APPEND bundled ${name})
      list(APPEND pending ${library})
    endforeach()
  endwhile()

  # The terms of those libraries, and of the ones that are compiled in, where Debian supplied them.
  foreach(package IN ITEMS libabsl-dev libatomic-queue-dev libbenchmark-dev libboost1*-dev
      libcli11-dev libconcurrentqueue-dev libhwloc15 libpcre2-8-0 libreaderwriterqueue-dev libstdc++6
      libtbb12 libtbbmalloc2 libudev1 libxenium-dev libyaml-cpp-dev nlohmann-json3-dev)
    file(GLOB notices ${ARG_SYSROOT}usr/share/doc/${package}/copyright)
    string(REPLACE "1*" "" package ${package})
    foreach(notice IN LISTS notices)
      file(REAL_PATH ${notice} notice)
      file(INSTALL ${notice} DESTINATION ${CMAKE_INSTALL_PREFIX}/${ARG_DESTINATION}/licences
        RENAME ${package})
    endforeach()
  endforeach()
endfunction()
