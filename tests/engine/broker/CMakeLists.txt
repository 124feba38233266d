if(TARGET weir_broker)
  weir_add_test(broker_test SOURCES saturating_test.cc shared_payload_test.cc topic_trie_test.cc
    LIBRARIES weir::broker absl::flat_hash_map absl::strings)
endif()
