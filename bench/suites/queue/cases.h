// Every case of the queue's benchmarks, scaled to a machine.
// A case is named FAMILY/STRATEGY/THREADS/PAYLOAD[/VARIANT...].
#pragma once

#include <string>
#include <vector>

#include "bench/harness/registry.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

struct Case {
  std::string name;
  Traffic traffic;
  Suites suites = kFull;  // Of kGate, only weir's own row.
  bool with_bare_peers = false;
  bool weir_only = false;
};

std::vector<Case> queue_cases(const Topology& topology);

// The speeds that weir is held to, in terms of those cases.
std::vector<Target> queue_targets();

}  // namespace weir::bench
