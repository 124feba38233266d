// Reads a user's CSV trace in one pass and constant memory. docs/sweep.md has the format.
// Errors read "path:line: cause".
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include "bench/workload/trace.h"

namespace weir::tool::sweep {

// The working copy goes into `folder`. Reading stops after `most_rows`.
absl::StatusOr<std::shared_ptr<const bench::Trace>> read_trace(
    const std::string& path, const std::string& folder,
    std::optional<std::uint64_t> most_rows = std::nullopt);

}  // namespace weir::tool::sweep
