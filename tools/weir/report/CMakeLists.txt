weir_add_library(weir_report SOURCES report.cc PUBLIC absl::status)
