find_path(WEIR_RELACY relacy/relacy.hpp)
if(NOT WEIR_RELACY)
  message(WARNING "Relacy (relacy-dev) is missing, so the model checks will not be built")
  return()
endif()

weir_add_library(weir_simulator SOURCES simulator.cc history.cc PRIVATE weir::queue)
# Relacy's fibers jump between stacks, which a fortified longjmp takes for a fault.
target_compile_options(weir_simulator PRIVATE -U_FORTIFY_SOURCE)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # Relacy's operator new is malloc.
  target_compile_options(weir_simulator PRIVATE -Wno-mismatched-new-delete)
endif()
set_target_properties(weir_simulator PROPERTIES UNITY_BUILD OFF)

set(scenarios claim_then_fill_ring.cc history_scenarios.cc overwriting_scenario.cc
  part_scenarios.cc pool_scenario.cc recorded_queue.cc subject.cc waiting_scenario.cc)
weir_add_library(weir_scenarios SOURCES ${scenarios} PUBLIC weir_simulator weir::queue)
target_compile_options(weir_scenarios PRIVATE -O1)

# These reach the engine only through the others, so one build serves with faults and without.
weir_add_library(weir_family_scenarios SOURCES audited_queue.cc eviction_scenario.cc
  family_scenarios.cc hunt.cc ledger.cc PRIVATE weir::queue)
target_compile_options(weir_family_scenarios PRIVATE -O1)

foreach(test checks_test weakening_test)
  weir_add_test(${test} SOURCES ${test}.cc LIBRARIES weir_family_scenarios weir_scenarios
    LABELS unsanitized native)
endforeach()
weir_add_test(flow_checks_test SOURCES flow_checks_test.cc LIBRARIES weir_simulator weir::queue
  LABELS unsanitized native)
target_compile_options(flow_checks_test PRIVATE -O1)

# The same scenarios, on headers with faults in them. They are made now, for the linter's sake, and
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
weir_add_test(faults_test SOURCES faults_test.cc ${scenarios} ${DESTINATION}/weir/faults.h
  LIBRARIES weir_family_scenarios weir_simulator LABELS unsanitized native)
target_include_directories(faults_test SYSTEM PRIVATE ${DESTINATION})
target_compile_options(faults_test PRIVATE -O1)

add_subdirectory(records)
