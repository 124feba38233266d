// The settings of a sweep. Each is both a key of a workload file and a flag of the same name.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/commands/sweep/flows.h"
#include "tools/weir/commands/sweep/setting_values.h"
#include "tools/weir/formats/traces/trace_format.h"

namespace weir::tool::sweep {

// The settings as given, before defaults that depend on one another are filled in.
struct Draft {
  Experiment experiment{};
  std::vector<double> loads{};
  std::optional<double> rate{};
  std::optional<DrainRate> drain_rate{};
  std::optional<Duration> service_time{};
  std::optional<Duration> duration{};
  std::optional<Duration> stall_at{}, stall_for{}, stall_every{};
  std::optional<Duration> offline_at{}, offline_for{};
  tool::traces::TraceFormat trace_format{};
  std::vector<std::string> traces{};
  std::vector<Share> priorities{}, tenants{};
  Goals goals{};
  std::set<std::string, std::less<>> given{};

  [[nodiscard]] bool has(std::string_view key) const { return given.contains(key); }
};

struct Setting {
  std::string_view key;
  std::string_view value_name;
  std::string_view help;
  absl::Status (*apply)(std::string_view text, Draft& draft);
};

struct SettingGroup {
  std::string_view heading;
  std::vector<Setting> settings;
};

const std::vector<SettingGroup>& setting_groups();

// Of the settings that concern only a trace.
std::vector<std::string_view> trace_setting_keys();

// Joins the paths of the setting `trace`, which may hold commas.
inline constexpr char kPathSeparator = '\n';

// One setting as a file or the command line gave it.
struct Assignment {
  const Setting* setting = nullptr;
  std::string text{};
  std::string origin{};  // For errors: "--seed", or "burst.yaml:3:7: seed".
};

// Applies one source's settings over those of earlier ones. Of two alternatives, such as
// `drain-rate` and `service-time`, one source may give one, which displaces the other.
absl::Status apply_settings(const std::vector<Assignment>& assignments, Draft& draft);

}  // namespace weir::tool::sweep
