weir_add_library(weir_io
  SOURCES escape.cc fields.cc files.cc format_units.cc internal/builder.cc internal/child.cc
    internal/lenient_json.cc internal/utf8.cc internal/yaml_scalar.cc interrupt.cc json.cc
    json_text.cc parse_units.cc parse_yaml.cc process.cc same_cpu.cc status.cc strings.cc text.cc
  PUBLIC absl::status absl::statusor
  PRIVATE absl::int128 absl::str_format absl::strings nlohmann_json::nlohmann_json
    yaml-cpp::yaml-cpp)
if(WEIR_ICONV)
  target_link_libraries(weir_io PRIVATE ${WEIR_ICONV})
endif()
