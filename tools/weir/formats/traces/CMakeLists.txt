weir_add_library(weir_traces_format
  SOURCES columns.cc csv.cc date_time.cc flow_names.cc json_records.cc layout.cc lines.cc numbers.cc
    pattern.cc pattern_records.cc priorities.cc table_records.cc times.cc trace_file.cc
  PUBLIC weir_io weir_workload absl::inlined_vector absl::time
  PRIVATE PkgConfig::PCRE2)
