// Every case of the queue's benchmarks, scaled to a machine.
// A case is named FAMILY/STRATEGY/THREADS/PAYLOAD[/VARIANT...].
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bench/harness/registry.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// The cases that the speed targets are about. Each measures something that no other does.
enum class Headline : std::uint8_t { kNone, kWorking, kFlatOutAlone, kFlatOutContended };

struct Case {
  std::string name;
  Traffic traffic;
  Suites suites = kFull;  // Of kGate, only weir's own row.
  bool with_bare_peers = false;
  bool weir_only = false;
  bool subject_only = false;  // With `weir_only`: it runs for the subject, whichever queue that is.
  Headline headline = Headline::kNone;
};

// FAMILY/STRATEGY/THREADS/PAYLOAD, then /work:NS if its producers work between calls.
std::string case_name(const std::string& family, const Traffic& traffic);

// `own_payloads` names the user's payloads, each of which gets the working cases.
std::vector<Case> queue_cases(const Topology& topology,
                              const std::set<std::string>& own_payloads = {});

// The speeds that weir is held to, in terms of those cases.
std::vector<Target> queue_targets(const std::vector<Case>& cases,
                                  const std::vector<Contender>& contenders);

// The groups that those targets take their baselines from, as in Guarantees::groups.
std::string groups_of(const Contender& contender);

}  // namespace weir::bench
