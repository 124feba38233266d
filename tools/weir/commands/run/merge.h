// Joins the parts of one suite, as from `weir run --part I/N`, into one result.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::run {

// Refuses files from different kinds of host or different builds, and a row that is in two files.
absl::StatusOr<io::Json> merge_parts(const std::vector<std::string>& paths);

}  // namespace weir::tool::run
