# The report draws trends, and the command calls the report, so they are apart.
weir_add_library(weir_trends SOURCES analyse.cc store.cc PUBLIC weir_compare PRIVATE absl::cleanup)
weir_add_library(weir_history SOURCES command.cc render.cc PUBLIC weir_trends PRIVATE weir_report)
