// What in a broker's settings will surprise whoever wrote them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/weir/brokers/azure/configuration.h"

namespace weir::tool::azure {

// `payload_bytes` is the size of a typical message, where the user gave one.
std::vector<brokers::Finding> find_hazards(const Configuration& configuration,
                                           std::optional<std::uint64_t> payload_bytes);

// One finding for each setting that differs.
std::vector<brokers::Finding> review_change(const Configuration& old, const Configuration& next);

}  // namespace weir::tool::azure
