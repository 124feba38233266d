# The saved result is a library of its own, which the report links without the command.
weir_add_library(weir_sweep_result SOURCES result_json.cc PUBLIC weir_io)
