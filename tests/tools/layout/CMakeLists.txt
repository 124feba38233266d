find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME layout_test COMMAND ${PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py)
endif()
