// A --filter as Google Benchmark reads it: a POSIX extended regular expression that is sought
// anywhere in a name. After a leading "-", it chooses the names in which it is not found.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::cli {

// Takes all the names that one benchmark goes by.
using NameFilter = std::function<bool(const std::vector<std::string>& names)>;

absl::StatusOr<NameFilter> parse_name_filter(const std::string& pattern);

}  // namespace weir::tool::cli
