weir_add_library(weir_io
  SOURCES
    escape.cc fields.cc files.cc format_units.cc interrupt.cc json.cc parse_json.cc parse_units.cc
    parse_yaml.cc process.cc status.cc strings.cc text.cc write_json.cc
    internal/builder.cc internal/child.cc internal/decoder.cc internal/lenient_json.cc
    internal/utf8.cc internal/yaml_scalar.cc
  PUBLIC absl::status absl::statusor
  PRIVATE absl::int128 nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)
