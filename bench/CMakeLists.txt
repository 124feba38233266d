if(WEIR_BUILD_TOOLS)
  weir_add_subdirectories()
else()  # Only what weir::bench is made of.
  foreach(folder contenders harness program stats suites)
    add_subdirectory(${folder})
  endforeach()
endif()
