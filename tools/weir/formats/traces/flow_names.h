// Numbers the flows of traces as their rows name them. Names past the limits become "(others)".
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

namespace weir::tool::traces {

inline constexpr std::size_t kMostPriorities = 32;
inline constexpr std::size_t kMostTenants = 256;
inline constexpr std::string_view kNoName = "(none)";
inline constexpr std::string_view kOtherNames = "(others)";

class FlowNames {
 public:
  // Either name may be empty.
  std::uint16_t index_of(std::string_view priority, std::string_view tenant);

  // Without ranks. An empty name becomes kNoName if any other row has one.
  [[nodiscard]] std::vector<bench::Flow> flows() const;

 private:
  std::set<std::string, std::less<>> priorities_, tenants_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint16_t> indexes_;
};

}  // namespace weir::tool::traces
