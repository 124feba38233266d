if(NOT WEIR_BUILD_TOOLS)
  return()
endif()
weir_add_subdirectories()
