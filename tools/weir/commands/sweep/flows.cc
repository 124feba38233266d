#include "tools/weir/commands/sweep/flows.h"

#include <array>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

// A number is its own rank. Any other name than these ranks with "info".
std::int64_t rank_of(std::string_view priority) {
  static constexpr std::array<std::pair<std::string_view, int>, 13> kRanks{{{"trace", -2},
                                                                            {"verbose", -2},
                                                                            {"debug", -1},
                                                                            {"low", -1},
                                                                            {"notice", 1},
                                                                            {"warn", 2},
                                                                            {"high", 2},
                                                                            {"err", 3},
                                                                            {"severe", 3},
                                                                            {"crit", 4},
                                                                            {"fatal", 5},
                                                                            {"alert", 5},
                                                                            {"emerg", 6}}};
  const std::string name = io::to_lower(priority);
  for (const auto& [start, rank] : kRanks) {
    if (name.starts_with(start)) return rank;
  }
  return io::parse_integer(priority).value_or(0);
}

std::string_view kept(std::string_view name, std::set<std::string, std::less<>>& names,
                      std::size_t most) {
  if (const auto known = names.find(name); known != names.end()) return *known;
  return names.size() < most ? std::string_view(*names.emplace(name).first) : "(others)";
}

}  // namespace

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

std::uint16_t FlowNames::index_of(std::string_view priority, std::string_view tenant) {
  const std::pair names{kept(priority, priorities_, kMostPriorities),
                        kept(tenant, tenants_, kMostTenants)};
  const auto [entry, is_new] =
      indexes_.try_emplace(names, static_cast<std::uint16_t>(flows_.size()));
  if (is_new)
    flows_.push_back({std::string(names.first), std::string(names.second), rank_of(names.first)});
  return entry->second;
}

}  // namespace weir::tool::sweep
