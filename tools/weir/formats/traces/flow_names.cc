#include "tools/weir/formats/traces/flow_names.h"

namespace weir::tool::traces {
namespace {

std::string_view kept(std::string_view name, std::set<std::string, std::less<>>& names,
                      std::size_t most) {
  if (name.empty()) return "";
  if (const auto known = names.find(name); known != names.end()) return *known;
  return names.size() < most ? std::string_view(*names.emplace(name).first) : kOtherNames;
}

}  // namespace

std::uint16_t FlowNames::index_of(std::string_view priority, std::string_view tenant) {
  const std::pair names{kept(priority, priorities_, kMostPriorities),
                        kept(tenant, tenants_, kMostTenants)};
  return indexes_.try_emplace(names, static_cast<std::uint16_t>(indexes_.size())).first->second;
}

std::vector<bench::Flow> FlowNames::flows() const {
  if (priorities_.empty() && tenants_.empty()) return {};
  std::vector<bench::Flow> flows(indexes_.size());
  for (const auto& [names, index] : indexes_) {
    flows[index].priority = names.first.empty() && !priorities_.empty() ? kNoName : names.first;
    flows[index].tenant = names.second.empty() && !tenants_.empty() ? kNoName : names.second;
  }
  return flows;
}

}  // namespace weir::tool::traces
