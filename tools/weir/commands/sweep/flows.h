// The priorities and tenants of a workload or a trace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/workload/workload.h"

namespace weir::tool::sweep {

inline constexpr std::size_t kMostPriorities = 32;
inline constexpr std::size_t kMostTenants = 256;

// A name, and its share of the messages against the others'.
struct Share {
  std::string name{};
  double share = 1;
};

// Each tenant sends the same mix of priorities, which are listed from the highest down.
std::vector<bench::Flow> mixed_flows(std::vector<Share> priorities, std::vector<Share> tenants);

// Numbers the flows of a trace as its rows name them. Names past the limits become "(others)".
class FlowNames {
 public:
  // An empty name stands for a column that the trace lacks.
  std::uint16_t index_of(std::string_view priority, std::string_view tenant);

  [[nodiscard]] const std::vector<bench::Flow>& flows() const { return flows_; }

 private:
  std::set<std::string, std::less<>> priorities_, tenants_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint16_t> indexes_;
  std::vector<bench::Flow> flows_;
};

}  // namespace weir::tool::sweep
