#include "tools/weir/commands/sweep/flows.h"

namespace weir::tool::sweep {

std::vector<bench::Flow> mixed_flows(std::vector<Share> priorities, std::vector<Share> tenants) {
  std::vector<bench::Flow> flows;
  if (priorities.empty() && tenants.empty()) return flows;
  if (priorities.empty()) priorities.emplace_back();
  if (tenants.empty()) tenants.emplace_back();
  auto rank = static_cast<std::int64_t>(priorities.size());
  for (const Share& priority : priorities) {
    --rank;
    for (const Share& tenant : tenants) {
      flows.push_back({priority.name, tenant.name, rank, priority.share * tenant.share});
    }
  }
  return flows;
}

}  // namespace weir::tool::sweep
