weir_add_subdirectories()

add_executable(weir main.cc)
weir_configure_target(weir)

# Each folder in commands/ is the library weir_FOLDER_command.
get_directory_property(folders DIRECTORY commands SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  target_link_libraries(weir PRIVATE weir_${name}_command)
endforeach()

# What `weir gate --calibrate` starts.
add_dependencies(weir weir-calibration)
