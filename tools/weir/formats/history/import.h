// Makes a run, as yet without its commit, of Google Benchmark results or of the gate's comparison.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/formats/history/store.h"

namespace weir::tool::history {

// Refuses what an interrupted run left. Adds a warning for each benchmark that is left out.
absl::StatusOr<Run> import_run(std::string_view text, const std::string& source,
                               std::vector<std::string>& warnings);

}  // namespace weir::tool::history
