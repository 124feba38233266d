# Adds RecordQueue's faults to those of the parent folder, under a list of their own.
include(${CMAKE_CURRENT_LIST_DIR}/../faults.cmake)
set(names "")

fault(slab-reused-while-pinned record/slab_store.h "held.pins.fetch_add(count, kSeqCst) + count == 0"
  "held.pins.fetch_add(count, kSeqCst) + count == 1")
fault(pins-unordered record/slab_store.h "held.pins.fetch_add(count, kSeqCst)"
  "held.pins.fetch_add(count, kRelaxed)")
fault(entry-unordered record/page.h "entries_[index].store(entry.word, kRelease)"
  "entries_[index].store(entry.word, kRelaxed)")
fault(page-left-early record/record_chain.h "store.page(next).index_of(from.position()) == 0" "true")
fault(asleep-during-a-fill record/record_chain.h "proof != Proof::kNone" "false")
fault(credit-kept-after-a-throw record/record_core.h "budget_.give({1, what.bytes})" "void()")
fault(two-writers-in-a-lane record/record_chain.h "ended().node() == tail().node()" "true")

file(APPEND ${DESTINATION}/weir/faults.h
  "namespace weir::test { inline constexpr std::string_view kRecordFaults[] = {${names}}; }\n")
