// Reads the files that a report draws, telling their kinds apart by content.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/formats/history/trend.h"
#include "tools/weir/report/benchmarks/suite.h"
#include "tools/weir/report/sweeps/survey.h"

namespace weir::tool::report {

// Each is named by as little of its path as tells it from the others.
struct Saved {
  std::vector<SavedResults> benchmarks{};
  std::vector<SavedSweep> sweeps{};
  std::vector<history::Trends> histories{};
};

absl::StatusOr<Saved> read_saved(const std::vector<std::filesystem::path>& paths);

// Keeps the benchmarks and trends whose names contain a match. Fails if none does.
absl::Status apply_filter(const std::string& pattern, Saved& saved);

}  // namespace weir::tool::report
