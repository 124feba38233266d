// What the user asked of `weir explain`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/weir/brokers/common/explanation.h"

namespace weir::tool::azure {

struct ExplainOptions : brokers::CommonOptions {
  std::optional<std::uint64_t> topics;
  std::optional<std::uint64_t> shards;
  std::optional<std::string> spill_dir;
  std::optional<std::string> metrics;
  std::optional<std::string> parameters;
};

}  // namespace weir::tool::azure
