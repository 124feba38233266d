weir_add_test(record_checks_test SOURCES checks_test.cc scenario.cc
  LIBRARIES weir_simulator weir::queue LABELS unsanitized native)
target_compile_options(record_checks_test PRIVATE -O1)

set(DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/faulty)
set(make_faulty ${CMAKE_COMMAND} -DSOURCE=${SOURCE} -DDESTINATION=${DESTINATION}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/faults.cmake)
if(NOT EXISTS ${DESTINATION}/weir/faults.h)
  execute_process(COMMAND ${make_faulty} COMMAND_ERROR_IS_FATAL ANY)
endif()
add_custom_command(OUTPUT ${DESTINATION}/weir/faults.h COMMAND ${make_faulty}
  DEPENDS faults.cmake ../faults.cmake ${headers} VERBATIM)
weir_add_test(record_faults_test SOURCES faults_test.cc scenario.cc ${DESTINATION}/weir/faults.h
  LIBRARIES weir_simulator LABELS unsanitized native)
target_include_directories(record_faults_test SYSTEM PRIVATE ${DESTINATION})
target_compile_options(record_faults_test PRIVATE -O1)
