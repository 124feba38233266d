#include "bench/harness/quota.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "bench/harness/system_file.h"

namespace weir::bench {
namespace {

// No quota is written as "max" in version 2, and as -1 in version 1.
std::optional<double> quota_of_group(const std::string& folder) {
  std::istringstream text(system_file(folder + "/cpu.max") +
                          system_file(folder + "/cpu.cfs_quota_us") + " " +
                          system_file(folder + "/cpu.cfs_period_us"));
  double allowed = 0;
  double period = 0;
  if (text >> allowed >> period && allowed > 0 && period > 0) return allowed / period;
  return std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> tightest;
  const std::string memberships = system_file(root + "/proc/self/cgroup");
  for (const absl::string_view line : absl::StrSplit(memberships, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    const bool version_1 = !fields[1].empty();
    if (version_1 && !absl::StrContains("," + fields[1] + ",", ",cpu,")) continue;
    const std::string mount = root + (version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    // Up to the mount itself, which in a container is often the container's own group.
    for (std::filesystem::path group = fields[2];; group = group.parent_path()) {
      if (const std::optional<double> quota = quota_of_group(mount + group.string())) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return tightest;
}

}  // namespace weir::bench
