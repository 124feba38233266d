// The priorities and tenants of a workload.
#pragma once

#include <string>
#include <vector>

#include "bench/workload/workload.h"

namespace weir::tool::sweep {

// A name, and its share of the messages against the others'.
struct Share {
  std::string name{};
  double share = 1;
};

// Each tenant sends the same mix of priorities, which are listed from the highest down.
std::vector<bench::Flow> mixed_flows(std::vector<Share> priorities, std::vector<Share> tenants);

}  // namespace weir::tool::sweep
