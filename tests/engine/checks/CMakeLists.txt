find_path(WEIR_RELACY relacy/relacy.hpp)
if(NOT WEIR_RELACY)
  message(WARNING "Relacy (relacy-dev) is missing, so the model checks will not be built")
  return()
endif()

weir_add_library(weir_simulator SOURCES simulator.cc PRIVATE weir::queue)
# Relacy's fibers jump between stacks, which a fortified longjmp takes for a fault.
target_compile_options(weir_simulator PRIVATE -U_FORTIFY_SOURCE -O3)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # Relacy's operator new is malloc.
  target_compile_options(weir_simulator PRIVATE -Wno-mismatched-new-delete)
endif()
set_target_properties(weir_simulator PROPERTIES UNITY_BUILD OFF)

weir_add_library(weir_programs SOURCES audited_queue.cc claim_then_fill_ring.cc hunt.cc ledger.cc
  program.cc racing_programs.cc stopping_programs.cc waiting_programs.cc
  PUBLIC weir_simulator PRIVATE weir::queue)
target_compile_options(weir_programs PRIVATE -O1)

# The only code here that instantiates the queues, and with their assertions.
set(with_engine part_programs.cc subject.cc)
weir_add_library(weir_subject SOURCES ${with_engine} PUBLIC weir_simulator weir::queue)
target_compile_options(weir_subject PRIVATE -O1 -UNDEBUG)

weir_add_test(checks_test SOURCES checks_test.cc ledger_test.cc
  LIBRARIES weir_programs weir_subject LABELS unsanitized native)
weir_add_test(weakening_test SOURCES weakening_test.cc LIBRARIES weir_programs weir_subject
  LABELS unsanitized native)

# The same programs, on headers with faults in them. They are made now, for the linter's sake, and
# again whenever a header changes.
set(SOURCE ${PROJECT_SOURCE_DIR}/engine/include)
set(DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/faulty)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${SOURCE}/weir/*.h)
set(make_faulty ${CMAKE_COMMAND} -DSOURCE=${SOURCE} -DDESTINATION=${DESTINATION}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/faults.cmake)
if(NOT EXISTS ${DESTINATION}/weir/faults.h)
  execute_process(COMMAND ${make_faulty} COMMAND_ERROR_IS_FATAL ANY)
endif()
add_custom_command(OUTPUT ${DESTINATION}/weir/faults.h COMMAND ${make_faulty}
  DEPENDS faults.cmake ${headers} VERBATIM)
weir_add_test(faults_test SOURCES faults_test.cc ${with_engine} ${DESTINATION}/weir/faults.h
  LIBRARIES weir_programs LABELS unsanitized native)
target_include_directories(faults_test SYSTEM PRIVATE ${DESTINATION})
target_compile_options(faults_test PRIVATE -O1 -UNDEBUG)
