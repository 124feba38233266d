// Turns recorded runs into trends, and finds where they shifted. Hosts are never pooled.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/formats/history/store.h"
#include "tools/weir/formats/history/trend.h"

namespace weir::tool::history {

inline constexpr std::size_t kDefaultLastCommits = 1000;

// For the kind of host of each run, the one that it counts as.
std::map<std::string, std::string> hosts_of(const History& history);

// A trend for each metric that `settings` judge, over its last `last_commits` commits. Commits keep
// the order in which they were first recorded on their kind of host.
Trends find_trends(const History& history, const compare::Settings& settings,
                   std::size_t last_commits = kDefaultLastCommits);

// Of a history or of the gate's comparison, with the settings of the working folder.
absl::StatusOr<Trends> load_trends(const std::string& path);

}  // namespace weir::tool::history
