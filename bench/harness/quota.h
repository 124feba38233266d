// The CPU time that a container allows, which can be less than the CPUs that it shows.
#pragma once

#include <optional>
#include <string>

namespace weir::bench {

// In CPUs: the tightest quota of this process's control group and of those above it, in either
// version of control groups. `root` is put before /proc and /sys.
std::optional<double> cpu_quota(const std::string& root = "");

}  // namespace weir::bench
