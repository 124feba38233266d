# Copies the engine's headers from SOURCE to DESTINATION with faults written into them. Each fault
# lies dormant until seeded_fault names it, so one build serves them all.

# fault(NAME FILE SOUND FAULTY): SOUND is an expression in FILE, which FAULTY replaces.
# For one that is hard to find, a last argument is part of the names of the programs to search.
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
  set(names "${names}{\"${name}\", \"${ARGN}\"}, " PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${DESTINATION})
file(COPY ${SOURCE}/weir DESTINATION ${DESTINATION})

# Tracks and blocks.
fault(reused-under-a-taker track/blocks.h "!Sync::are_all(&block.left(first), block.used, parity)" false)
fault(parity-kept track/blocks.h "block.parity.store(other, kRelease)" "void()")
fault(link-freed-first track/blocks.h "block.link.load_own().bytes" "0"
  PushUnderAReuse)
fault(freed-under-a-reader lanes/lanes.h "blocks.await_readers()" "void()")
fault(stale-view-is-empty track/track.h "this->next_block(view) == nullptr && this->is_at(view)" "this->next_block(view) == nullptr"
  Upkeep_Lanes)
fault(stale-lane-is-empty track/track.h "!this->is_at(view)" false)
fault(claim-in-a-left-block track/track.h "!Cells::kEndsEarly || this->is_in_place(view)" true
  Reuse_Records)
fault(stack-without-a-tag platform/stack.h "top.count + 1" "top.count"
  Stack)

# Queue.
fault(over-eviction ordered/ordered.h "!enough.is_within(before)" "!enough.is_within(before) || before.count == 1"
  _Queue)
fault(false-empty ordered/shared_track.h "!needs_answer && head.next_block(view) == nullptr" "head.next_block(view) == nullptr")
fault(false-full ordered/ordered_push.h "store.gone() + me.state.rules.limit" "me.state.ceiling")
fault(bytes-unchecked ordered/ordered_push.h "!(tail + Level{1, bytes}).is_within(me->state.ceiling)" "!(tail + Level{1, 0}).is_within(me->state.ceiling)")
fault(late-cell-awaited ordered/shared_track.h "late.wait_or_skip(view)" "Sync::yield()")
fault(skip-unfenced ordered/late_cells.h "attention_.fence_everyone(attention_.add(kOneHold))" "void(attention_.add(kOneHold))")
fault(skipped-cell-taken ordered/shared_track.h "!late.was_skipped(view)" true
  StoppedInASkip)
fault(skipped-message-left ordered/ordered_push.h "store.track.late.was_skipped(claim.view)" false)
fault(skip-keeps-its-room ordered/ordered.h "track.late.replaced()" 0)
fault(drained-before-a-late-push ordered/shared_track.h "!late.any()" true)
fault(new-rules-missed-by-a-push ordered/ordered_push.h "store.apply_rules(visit)" "void()"
  SetLimitsUnderAPush_Queue)
fault(eviction-forgets-loans ordered/ordered.h "(ahead + lent).beyond(rules.limit)" "ahead.beyond(rules.limit)")
fault(options-pass-the-limit ordered/ordered_push.h "lacking_for(store, caller, view.level, bytes) != Level{}" false)
fault(options-miss-new-rules ordered/ordered_push.h "hub.attention.load() != me.adopted" false
  PushBesideALowerLimit_Queue)
fault(charge-kept-after-a-race ordered/ordered_push.h "hub.refund(cost)" "void()")
fault(pushed-after-close ordered/ordered.h "track.close()" "void()")

# Lanes.
fault(recall-unfenced lanes/lane_budget.h "attention_.fence_everyone(word)" "void()")
fault(close-unfenced lanes/lanes.h "hub.attention.fence_everyone(word)" "void()"
  CloseUnderAPush_Lanes)
fault(recall-ignores-a-push lanes/lane_budget.h "ceiling.beyond(lane.spent.load())" "ceiling.beyond(lane.tail.load())")
fault(lots-not-recalled lanes/lane_push.h "!store.budget.had_no_lots(lots)" false)
fault(cut-refunded-twice lanes/lane_budget.h "unspent - seen.cut()" unspent)
fault(thrown-fill-keeps-credit lanes/lane_push.h "store.budget.settle(lane, 0)" "void()")
fault(parked-with-a-message lanes/lane_set.h "!lane.is_idle()" false)
fault(parked-with-a-loan lanes/lane.h "loans.load(kRelaxed) == 0" true
  Loans_Lanes)
fault(woken-without-a-block lanes/lane_upkeep.h "lane.is_hot = false" false)
fault(ready-lane-hidden lanes/lane_tree.h "(seen | bit(seat.slot)) + kOneChange" "seen | bit(seat.slot)"
  _Lanes)
fault(new-rules-missed-by-a-lane lanes/lane_push.h "store.features.apply_rules(store, visit)" "void()"
  SetLimitsUnderAPush_Lanes)
fault(quiet-lane-pays lanes/victims.h "holders != 0 && (lane.is_noisy = is_over_share(held, limit, holders, lacking))" true
  QuietBesideAPush_Lanes)
fault(victim-from-a-moved-head track/leaving.h "view.level.count != head.count" false
  QuietBesideAPush_Lanes)
fault(one-census core/fullest.h "second.weight >= first.weight - first.weight / 2" true
  QuietBeside)
fault(fill-shares-its-lane lanes/lane_push.h "is_free(*own)" true)

# Shards and flows.
fault(total-overdrawn accounts/account.h "!after.is_within(most)" "!after.is_within(most + Level{1, 0})")
fault(total-not-refunded core/admission.h "hub_.top.total->account.refund(cost)" "void()")
fault(room-came-free-is-no-victim sharded/shard_set.h "victim.is_stale()" "!is_short()"
  QuietBesideAPush_Shards)

# What all types share.
fault(shrink-unfenced core/core.h "hub.attention.fence_everyone(hub.attention.add(kOneEdition))" "void(hub.attention.add(kOneEdition))")
fault(shrink-under-a-call core/core.h "store.is_at_rest() && hub.callers.are_idle()" "store.is_at_rest()")
fault(sleep-unfenced waiting/hold.h "each.fence_everyone(each.load() & kPinned)" "void()")
fault(watch-unfenced core/consumer.h "each.fence_everyone(each.set(kWatched))" "void(each.set(kWatched))"
  EventLoops)
fault(first-try-tells-no-loop ordered/ordered_push.h "store.hub.announce(1)" "void()"
  EventLoops_Queue)
fault(lane-tells-no-loop lanes/lane_push.h lane.seen.unwatched lane.seen.word
  EventLoops_Lanes)
fault(watch-without-a-look waiting/descriptor.h "(static_cast<Owner*>(owner_.load(kRelaxed))->*kMayBeReady)()" false)
fault(room-watched-without-a-look core/admission.h "!is_new" true
  RoomLoops)
fault(room-raises-nothing core/hub.h "word & kRoomWatched" false
  RoomLoops)
fault(flush-misses-batches core/outlet.h "!batch->is_written_off" false
  Flushes)
fault(flush-misses-hands core/outlet.h "is_found(hand->message)" false
  Flushes)
fault(flush-misses-the-shelf core/outlet.h "shelf.any_of(is_for)" false
  Flushes)
fault(room-wakes-no-one core/hub.h "(word & kHolds) == 0" true)
fault(old-ceilings-stand core/core.h "store.void_ceilings()" "void()")
fault(line-stands-still waiting/waiting_line.h "newer->turn.wake_one()" "void()")
fault(lower-limits-evict-nothing core/core.h "store.apply_rules(visit)" "void()")
fault(returns-passed-by core/core.h "WEIR_UNLIKELY(hub.attention.load() & kShelved)" false)
fault(shelf-seen-last core/hub.h "(attention.load() & (kShelved | kWatched)) == 0 && has_none()"
  "has_none() && (attention.load() & (kShelved | kWatched)) == 0" PopBesideAReturn_Queue)
fault(take-gives-up ordered/ordered.h "request.is_first ? Found::kOverLimit : Found::kKept" Found::kKept
  TakeBesideLowerLimits_Queue)
fault(new-strategy-lends-all ordered/ordered.h "hub.most_ever.load()" kMostLevel
  TakeBesideANewStrategy_Queue)
fault(return-wakes-no-one core/lender.h "hub.announce(1)" "void()")
fault(drained-while-lent core/core.h "store.hub.lent.count() == 0" true
  Sleepers_Queue)
fault(destroyed-under-a-call core/core.h "!store.hub.callers.are_idle()" false)
fault(destroyed-under-a-push core/core.h "!store.is_at_rest()" false
  EarlyDestruction_Lanes)
fault(destroyed-under-a-sleeper core/core.h "store.hub.own.arrivals.waiting.await_absence()" "void()"
  EarlyDestruction)
fault(record-of-a-live-thread core/callers.h "Sync::Thread::has_exited(key)" true)

file(WRITE ${DESTINATION}/weir/faults.h "#pragma once
#include <string_view>
#include <type_traits>
namespace weir::test {
struct Fault { const char* name; const char* programs; };
inline constexpr Fault kFaults[] = {${names}};
inline std::string_view seeded_fault;
constexpr bool is_seeded(std::string_view fault) {
  return !std::is_constant_evaluated() && fault == seeded_fault;
}
}
")
