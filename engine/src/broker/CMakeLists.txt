# The RabbitMQ and MQTT models. Abseil and PCRE2 are private: no public header includes them.
add_library(weir_broker STATIC)
add_library(weir::broker ALIAS weir_broker)
set_target_properties(weir_broker PROPERTIES EXPORT_NAME broker POSITION_INDEPENDENT_CODE ON)
weir_configure_target(weir_broker)

# Each model is one unity file, so a program that uses one links nothing of the other.
get_filename_component(source_root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
set_target_properties(weir_broker PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(model IN ITEMS rabbitmq mqtt)
  file(GLOB sources CONFIGURE_DEPENDS ${source_root}/${model}/*.cc)
  target_sources(weir_broker PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${model})
endforeach()

target_include_directories(weir_broker PUBLIC $<BUILD_INTERFACE:${source_root}>)
target_link_libraries(weir_broker
  PUBLIC weir::queue weir::spill
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::btree
    absl::inlined_vector absl::strings absl::synchronization
    $<BUILD_INTERFACE:PkgConfig::PCRE2> $<INSTALL_INTERFACE:weir::pcre2>)
