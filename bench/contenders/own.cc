// The parts of own_queue.h and own_payload.h that are no templates.
#include <cstdlib>
#include <iostream>

#include "bench/contenders/own_queue.h"

namespace weir::bench {

std::vector<Contender> list_own_queue(const OwnQueueKind& kind, const PeerMakers& makers) {
  const OwnQueueFacts& facts = kind.facts;
  std::string lacks;
  for (const auto& [lacking, what] : {std::pair(!facts.lock_free, "lock-freedom"),
                                      {!facts.one_order, "order between producers"},
                                      {facts.single_producer, "several producers"},
                                      {facts.single_consumer, "several consumers"},
                                      {!kind.optimized, "an optimised build"}}) {
    if (lacking) lacks += (lacks.empty() ? "" : ", ") + std::string(what);
  }
  // check_names() refuses the empty name of a queue that only a payload has listed.
  std::vector<Contender> all =
      list_peer({.name = kind.name == nullptr ? "" : kind.name,
                 .lacks = lacks,
                 .bare_evicts = facts.one_order,
                 .promises = (facts.one_order ? kOneOrder : 0) | (facts.lock_free ? kLockFree : 0)},
                makers);
  if (kind.keeps_limits) {
    all.resize(1);
    all[0].guarantees.lacks = lacks;
    all[0].abilities =
        kCanShare | kCanLimitBytes | kCanCarryAnything | (kind.evicts ? kCanEvict : 0);
    all[0].waits_to_evict = false;
  }
  for (Contender& each : all) {
    each.abilities = (each.abilities & ~kCanShard) | (kind.waits ? kCanSleep : 0);
    each.single_producer = facts.single_producer;
    each.single_consumer = facts.single_consumer;
  }
  return all;
}

[[noreturn]] void refuse_payload_size(std::uint64_t bytes) {
  std::cerr << "weir-bench: error: a payload states a size of " + std::to_string(bytes) +
                   " bytes, and the most that can be audited is " +
                   std::to_string(kLargestStatedBytes) + "\n";
  std::_Exit(2);
}

}  // namespace weir::bench
