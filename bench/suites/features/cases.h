// Every feature, on every type of queue that has it, under a small and a large limit.
// A case is named features/FEATURE/TYPE/limit:COUNT/work:NS.
#pragma once

#include <string>
#include <vector>

#include "bench/suites/queue/traffic.h"

namespace weir::bench {

struct FeatureCase {
  std::string name;
  std::string title;  // Of its target, which the cases of one feature and type share.
  Traffic traffic;
  // Only a name, a role and a way to be made.
  Contender weir;
  Contender peer;
};

inline constexpr const char* kFeaturePeer = "mutex-ring";

std::vector<FeatureCase> feature_cases(const Topology& topology);

}  // namespace weir::bench
