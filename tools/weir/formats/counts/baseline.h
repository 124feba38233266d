// Exact counts, and the checked-in file that holds them. Counts depend on the compiler and the
// architecture, so the file keeps one set for each build.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::tool::counts {

// For one operation.
struct Cost {
  double instructions = 0;
  double allocations = 0;
};

using Costs = std::map<std::string, Cost>;      // By the name of the path.
using Baseline = std::map<std::string, Costs>;  // By the name of the build.

absl::StatusOr<Baseline> parse_baseline(std::string_view text, std::string_view source);
std::string write_baseline(const Baseline& baseline);

}  // namespace weir::tool::counts
