weir_add_test(spill_test
  SOURCES checksum_test.cc damage_test.cc disk_test.cc fork_test.cc free_space_test.cc queue_test.cc
    room_test.cc take_test.cc threads_test.cc
  LIBRARIES weir::spill weir_test_support
  LABELS threads)
weir_add_test(spill_kernel_test SOURCES kernel_test.cc LIBRARIES weir::spill weir_test_support
  LABELS unsanitized native)
