// Where a sweep's files go. They never replace an input, nor a sweep that is more complete.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// Creates the folder. Call this before the runs, so that a bad --out fails first.
absl::Status prepare_output(const std::string& folder, const std::vector<std::string>& inputs);

absl::Status save(const Result& result, const std::string& folder);

}  // namespace weir::tool::sweep
