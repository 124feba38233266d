add_library(weir_queue INTERFACE)
add_library(weir::queue ALIAS weir_queue)
set_target_properties(weir_queue PROPERTIES EXPORT_NAME queue)
target_include_directories(weir_queue INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(weir_queue INTERFACE cxx_std_20)
target_link_libraries(weir_queue INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(src/spill)

if(WEIR_BUILD_BROKER OR WEIR_BUILD_TOOLS)
  add_subdirectory(src/broker)
endif()

if(WEIR_BUILD_TESTS AND TARGET weir_broker)
  add_subdirectory(examples)
endif()
