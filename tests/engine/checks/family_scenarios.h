// The programs that run on Queue, LaneQueue and ShardedQueue alike, and are judged by a ledger.
#pragma once

#include <memory>

#include "tests/engine/checks/simulator.h"
#include "tests/engine/checks/subject.h"

namespace weir::test {

// Two to four threads make a few calls each, and the sink may push. Only the last has take().
std::unique_ptr<sim::Scenario> lane_traffic();
std::unique_ptr<sim::Scenario> shard_traffic();
std::unique_ptr<sim::Scenario> loan_traffic();

enum class Move { kPush, kPop, kOpenHandle, kClose, kSetLimits, kShrink, kObserve, kTake, kSettle };

struct Halt {
  Family family;
  Move move;
  unsigned step;
  bool* reached;  // Set if the call had that many steps.
};

// One thread stops inside a call, while two others fill the queue and drain it.
std::unique_ptr<sim::Scenario> stopped_move(const Halt& halt);

// A push into a full queue stops, or a set_limits() that has to evict. Meanwhile the queue is
// drained, and perhaps flooded by another producer. A quiet producer must lose nothing.
std::unique_ptr<sim::Scenario> stopped_eviction(const Halt& halt);

// Lanes are closed, shrunk or given lower limits in the middle of a push, or the other way round.
std::unique_ptr<sim::Scenario> change_under_a_push();

// A push into a Queue stops, and goes on during a take() or while its batch is out.
std::unique_ptr<sim::Scenario> take_under_pushes();

// Threads call from their last destructors, where they no longer have ids of their own.
std::unique_ptr<sim::Scenario> exiting_threads();

// A thread must see a batch that another has just given back, or rules that it has just set.
std::unique_ptr<sim::Scenario> one_after_another();

// Producers block, and consumers wait for messages or batches. A lost wake-up is a deadlock.
std::unique_ptr<sim::Scenario> sleepers();

// Consumers pop only when ready_fd() is readable.
std::unique_ptr<sim::Scenario> event_loops();

// One thread destroys the queue as soon as it sees the effect of the others' last calls.
std::unique_ptr<sim::Scenario> early_destruction();

}  // namespace weir::test
