# weir_add_rows(NAME SOURCES ... [LIBRARIES ...])
# Rows for weir-bench. They are objects because nothing refers to them.
function(weir_add_rows name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_library(${name} OBJECT ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC weir_harness absl::strings ${ARG_LIBRARIES})
  weir_configure_target(${name})
  target_link_libraries(weir_rows INTERFACE ${name} $<TARGET_OBJECTS:${name}>)
endfunction()

add_library(weir_rows INTERFACE)
weir_add_subdirectories()
