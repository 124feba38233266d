weir_add_subdirectories()

add_executable(weir main.cc)
weir_configure_target(weir)

# Each folder here is the library weir_FOLDER.
get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  if(TARGET weir_${name})
    target_link_libraries(weir PRIVATE weir_${name})
  endif()
endforeach()

# What `weir gate --calibrate` starts.
add_dependencies(weir weir-calibration)
