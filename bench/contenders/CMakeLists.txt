weir_add_library(weir_contender_support SOURCES contender.cc own.cc peer.cc PUBLIC weir_harness weir::queue)

# Objects, because nothing refers to a contender. Each is compiled alone: a large unit would make the
# compiler inline less, and a change to the engine then recompiles only weir.cc.
add_library(weir_contender_objects OBJECT weir.cc mutexes.cc spinlock.cc)
weir_configure_target(weir_contender_objects)
set_target_properties(weir_contender_objects PROPERTIES UNITY_BUILD OFF)
target_link_libraries(weir_contender_objects PUBLIC weir_contender_support absl::synchronization
  absl::time)

# Without NDEBUG, recent Abseil's mutex calls a function that its released libraries lack.
set_source_files_properties(mutexes.cc PROPERTIES COMPILE_DEFINITIONS NDEBUG)

# weir_add_peer(NAME HEADER [FOLDER...]) builds NAME.cc if HEADER is installed, perhaps in a FOLDER.
function(weir_add_peer name header)
  find_path(WEIR_PEER_${name} ${header} PATH_SUFFIXES ${ARGN})
  if(WEIR_PEER_${name})
    target_sources(weir_contender_objects PRIVATE ${name}.cc)
    target_include_directories(weir_contender_objects SYSTEM PRIVATE ${WEIR_PEER_${name}})
  else()
    message(STATUS "weir-bench: no ${header}, so ${name} will not be measured")
  endif()
endfunction()

weir_add_peer(moodycamel concurrentqueue.h concurrentqueue concurrentqueue/moodycamel moodycamel)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # A false alarm inside that library's header.
  set_source_files_properties(moodycamel.cc PROPERTIES COMPILE_OPTIONS -Wno-stringop-overflow)
endif()
weir_add_peer(readerwriterqueue readerwriterqueue.h readerwriterqueue)
weir_add_peer(atomic_queue atomic_queue/atomic_queue.h)
weir_add_peer(vyukov xenium/vyukov_bounded_queue.hpp)
weir_add_peer(quill quill/core/BoundedSPSCQueue.h)
weir_add_peer(boost boost/lockfree/queue.hpp)

find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  target_sources(weir_contender_objects PRIVATE tbb.cc)
  target_link_libraries(weir_contender_objects PUBLIC TBB::tbb)
else()
  message(STATUS "weir-bench: no oneTBB, so tbb will not be measured")
endif()

# Without NDEBUG, absl::Mutex's header calls a function that an optimised Abseil does not have.
set_source_files_properties(mutexes.cc PROPERTIES COMPILE_DEFINITIONS NDEBUG)
