// Workload files, and those that are built into the program. docs/sweep.md has the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/base/io/json.h"
#include "tools/weir/commands/sweep/settings.h"

namespace weir::tool::sweep {

// `path` names the file in errors, and paths in it are relative to its folder.
absl::Status apply_workload(const io::Json& document, const std::string& path, Draft& draft);

struct ShippedWorkload {
  std::string_view name;
  std::string_view text;
};

// The files of workloads/, by name.
const std::vector<ShippedWorkload>& shipped_workloads();

// Its text. An unknown name gets a suggestion.
absl::StatusOr<std::string_view> shipped_workload(std::string_view name);

}  // namespace weir::tool::sweep
