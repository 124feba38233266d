weir_add_test(azure_test SOURCES explain_test.cc replay_test.cc sweep_test.cc template_test.cc
  LIBRARIES weir_explain_command weir_replay_command weir_sweep_command weir_test_commands)

# Plays the recordings on the installed Mosquitto again. Skipped where there is none.
find_program(PYTHON3 python3)
if(PYTHON3)
  file(GLOB recordings CONFIGURE_DEPENDS recordings/*.json differences/*.json)
  add_test(NAME mosquitto_recordings
    COMMAND ${PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/mosquitto/record.py --check ${recordings})
  set_tests_properties(mosquitto_recordings PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
