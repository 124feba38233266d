# Copies the engine's headers from SOURCE to DESTINATION with faults written into them. Each fault
# lies dormant until seeded_fault names it, so one build serves them all.

# fault(NAME FILE SOUND FAULTY): SOUND is an expression in FILE, which FAULTY replaces.
function(fault name file sound faulty)
  set(path ${DESTINATION}/weir/internal/${file})
  file(READ ${path} text)
  string(FIND "${text}" "${sound}" found)
  if(found EQUAL -1)
    # faults_test will fail, and the rest of the project still builds.
    message(WARNING "The fault ${name} has lost its place: ${file} no longer has ${sound}")
  endif()
  string(REPLACE "${sound}" "(::weir::test::is_seeded(\"${name}\") ? (${faulty}) : (${sound}))"
    text "${text}")
  file(WRITE ${path} "#include <weir/faults.h>\n${text}")
  set(names "${names}\"${name}\", " PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${DESTINATION})
file(COPY ${SOURCE}/weir DESTINATION ${DESTINATION})

fault(over-eviction chain/chain.h "!newest.since(last.level).is_within(limit)"
  "!newest.since(last.level).is_within(limit) || (limit.count > 1 && newest.since(last.level).count == limit.count)")
fault(false-full queue/intake.h "backlog_.chain.tail() != me.tail.place" "false")
fault(false-empty chain/chain.h "request.proof == Proof::kNone" "true")
fault(walk-from-a-passed-node chain/chain.h "is_before(from.position(), now.position())" "false")
fault(stale-head chain/chain.h "base.position() != from.position()" "false")
fault(stale-head chain/chain.h "stop.level.position() == stop.place.position()" "true")
fault(torn-hint chain/chain.h "(low | high) >= kOneStep" "high >= kOneStep")
fault(sentinel-unhelped chain/chain.h "swap_head(now, now.on(kSentinel))" "false")
fault(reuse-of-a-held-node chain/node_store.h "marks.emptied.load(kAcquire)" "true")
fault(reuse-before-a-late-link chain/node_store.h "first.node[i].next() != kNoNode" "true")
fault(free-list-without-a-tag chain/node_store.h "(stack | kRefMask) + 1 + block" "std::uint64_t{block}")
fault(free-without-waiting platform/callers.h "possible && is_visited(record)" "false")
fault(free-without-a-fence platform/callers.h "!needs_fence || Sync::heavy_fence()" "true")
fault(push-under-old-rules queue/intake.h "lead != me.tail.place.position() - me.tail.level.position()" "false")
fault(push-past-close queue/intake.h "is_surely_accepted(me, level, bytes)" "me.limit.count > 0 && level.since(me.base).is_within(me.limit)")
fault(refusal-before-expiry queue/intake.h "backlog_.front().base().position() != front.base().position()" "false")
fault(change-before-eviction queue/queue_core.h "this->settle_evictions(record, view.tail.level, view.rules)" "void()")
fault(close-wakes-no-consumer queue/queue_core.h "parent_.outlet != nullptr" "false")
fault(no-turn-for-the-next-waiter waiting/waiting_line.h "next_->turn.wake_one()" "void()")
fault(sleeper-never-called-again waiting/signal.h "called(seen) > 0" "false")
fault(purse-kept-from-a-sleeper budget/shared_budget.h "!room.has_sleepers()" "true")
fault(credit-not-taken-back budget/shared_budget.h "!had_holders && !has_holders()" "true")
fault(one-over-the-budget budget/shared_budget.h "out <= limit - more" "out <= limit - more + 1")
fault(count-kept-without-bytes budget/shared_budget.h "give({cost.count, 0})" "void()")
fault(victims-surplus-lost budget/striped_budget.h "over != Load{}" "false")

fault(unspent-credit-lost lane/lane.h "budget.recall(unspent)" "budget.recall({})")
fault(lanes-keep-their-credit lane/lane_state.h "lane.give_up_credit(store_, budget_)" "void()")
fault(parked-with-a-message lane/lane.h "chain.head().position() != tail.position()" "false")
fault(woken-lane-hidden lane/lane.h "!chain.tail().has(kAwake)" "true")
fault(ready-bit-without-a-count lane/lane_tree.h "(seen | bit(seat.slot)) + kOneChange" "seen | bit(seat.slot)")
fault(ready-group-hidden lane/lane_tree.h "read(below->ready) % kOneChange != 0" "false")
fault(drained-before-sealed lane/lane_state.h "(era & kSealed) != 0" "(era & kClosed) != 0")
fault(push-into-a-closed-lane lane/lane_credit.h "me.tail.place.has(Place::kClosed)" "false")
fault(link-hidden-by-shrink lane/lane_state.h "(kShrinking | kHasSharedLane)" "kHasSharedLane")
fault(link-hidden-in-a-shared-lane lane/lane_admission.h "this->note(State::kHasSharedLane)" "void()")
fault(push-past-lower-limits lane/lane_credit.h "budget_.out().is_within(budget_.limit())" "true")
fault(overload-misses-a-trim lane/lane_credit.h "this->note(Base::kWasOverLimit)" "void()")
fault(lane-changed-midway lane/lane_admission.h "own->state.lane_serial.load(kRelaxed)" "own->state.serial")
fault(lower-limits-evict-nothing lane/lane_upkeep.h "this->trim(visit.record)" "void()")

fault(returns-passed-by calls/pop_calls.h "WEIR_UNLIKELY(outlet().has_returns())" "false")
fault(returns-in-reverse calls/loans.h "++tickets_" "--tickets_")
fault(return-wakes-no-one lane/lane.h "owner_.hub().arrivals.announce_one()" "void()")
fault(drained-while-lent calls/pop_calls.h "outlet().loans().is_open()" "false")
fault(loan-frees-its-room queue/backlog.h "WEIR_LIKELY(lent.count == 0)" "true")
fault(watch-without-a-look calls/pop_calls.h "expire_one() != Found::kNothing" "false")
fault(destroyed-under-a-call lane/lane_state.h "callers_.await_stragglers()" "void()")
fault(destroyed-under-a-sleeper waiting/presence.h "count(word_.load(kAcquire)) != 0" "false")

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
