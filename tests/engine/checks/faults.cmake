# Copies the engine's headers from SOURCE to DESTINATION with faults written into them. Each fault
# lies dormant until seeded_fault names it, so one build serves them all.

# fault(NAME FILE SOUND FAULTY): SOUND is an expression in FILE, which FAULTY replaces.
function(fault name file sound faulty)
  set(path ${DESTINATION}/weir/internal/${file})
  file(READ ${path} text)
  string(FIND "${text}" "${sound}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "The fault ${name} has lost its place: ${file} no longer has ${sound}")
  endif()
  string(REPLACE "${sound}" "(::weir::test::is_seeded(\"${name}\") ? (${faulty}) : (${sound}))"
    text "${text}")
  file(WRITE ${path} "#include <weir/faults.h>\n${text}")
  set(names "${names}\"${name}\", " PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${DESTINATION})
file(COPY ${SOURCE}/weir DESTINATION ${DESTINATION})

fault(over-eviction express.h "!left.is_within(known.limit)"
  "!left.is_within(known.limit) || (left.count > 1 && left.count == known.limit.count)")
fault(false-full chain.h "tail.is_current()" "true")
fault(false-empty express.h "!link.is_end() || !link.belongs_to(head)" "!link.is_end()")
fault(stale-stamp inflow.h "may_stamp(tail)" "true")
fault(batch-beyond-the-known-room inflow.h "known.safe" "Load{known.safe.count + 1, kUnlimited}")
fault(batch-past-pending-eviction outflow.h "rules.overflow == Overflow::kDropOldest" "false")
fault(batch-past-an-overdue-message outflow.h "next->has_deadline()" "false")
fault(reuse-of-a-held-node node.h "tenant_.load(kAcquire) == Tenant::kNone" "true")
fault(reuse-of-the-base chunk.h "ahead < first_needed" "ahead <= first_needed")
fault(reuse-of-the-remembered-base chunk.h "behind > 0" "behind >= 0")
fault(reuse-by-a-forgotten-head core.h "recent && state.was_passed(base)" "state.was_passed(base)")
fault(change-before-eviction upkeep.h "finish_evictions(core, record, seen)" "void()")
fault(free-without-waiting callers.h "await(has_ended)" "true")
fault(close-wakes-no-consumer upkeep.h "core.arrivals.announce()" "void()")
fault(no-turn-for-the-next-waiter waiting_line.h "next_->turn_.announce()" "void()")
fault(sleep-behind-a-lease waiting.h "end_leases()" "void()")
fault(empty-behind-a-lease outflow.h "lease.hid_nothing_since(tail_mark, record_.claims.tail)" "true")
fault(swap-past-a-lease lease.h "is_out(state()) || mine.streak.length >= Sync::kLeaseStreak"
  "mine.streak.length >= Sync::kLeaseStreak")
fault(leased-over-eviction leased.h "!left.is_within(known.limit)"
  "!left.is_within(known.limit) || (left.count > 1 && left.count == known.limit.count)")
fault(leased-reuse-of-a-held-node leased.h "node->is_vacant()" "true")
fault(leased-pop-of-an-overdue-message leased.h "core_.has_deadlines()" "false")
fault(leased-pop-from-freed-memory leased.h "core_.head_holder.names(record_)" "true")
fault(leased-push-into-a-taken-block leased.h "core_.tail_holder.names(record_)" "true")
fault(refusal-repeated-after-a-push core.h "last.tail->link().word != last.end.word" "false")
fault(full-behind-a-lease chain.h "head_lease_.hid_nothing_since(head_mark, mine.head)" "true")
fault(recall-without-a-fence lease.h "Sync::heavy_fence()" "void()")

file(WRITE ${DESTINATION}/weir/faults.h "#pragma once
#include <string_view>
#include <type_traits>
namespace weir::test {
inline constexpr std::string_view kFaults[] = {${names}};
inline std::string_view seeded_fault;
constexpr bool is_seeded(std::string_view fault) {
  return !std::is_constant_evaluated() && fault == seeded_fault;
}
}
")
