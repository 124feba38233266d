// The programs that the checks run. Each draws its details from the execution's seed.
#pragma once

#include <memory>

#include "tests/engine/checks/recorded_queue.h"
#include "tests/engine/checks/simulator.h"

namespace weir::test {

// Two to four threads make a few calls each on a tiny queue.
std::unique_ptr<sim::Scenario> racing_calls();

// The same, with one thread that only shrinks.
std::unique_ptr<sim::Scenario> shrinking_under_traffic();

// Three threads stall within their calls, while a fourth reuses the nodes that they have read.
std::unique_ptr<sim::Scenario> lapped_calls();

struct Stoppage {
  std::unique_ptr<RecordedQueue> (*make)(const QueueSetup&);
  Call call;
  unsigned step;
  bool* reached;  // Set if the call had that many steps.
};

// One thread stops inside a call while two others reuse every node many times.
std::unique_ptr<sim::Scenario> stopped_thread(const Stoppage& stoppage);

// One thread overwrites a node or the rules while others read them.
std::unique_ptr<sim::Scenario> overwriting_under_readers();

// The queue is closed, or its limits are changed, between a push and its eviction.
std::unique_ptr<sim::Scenario> change_during_eviction();

// A purse, a budget, the callers' records, the sink, the tree of lanes, the free blocks or a chain,
// by itself.
std::unique_ptr<sim::Scenario> racing_parts();

// Producers block and consumers wait. A lost wake-up is a deadlock.
std::unique_ptr<sim::Scenario> waiting_calls();

// Threads charge and credit one pool's books, while one of them is stopped.
std::unique_ptr<sim::Scenario> pool_traffic();

}  // namespace weir::test
