// A project's checked-in gate settings. docs/regressions.md describes the file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/formats/compare/comparison.h"

namespace weir::tool::compare {

inline constexpr std::string_view kSettingsFile = ".weir-gate.yaml";

struct ThresholdRule {
  std::string pattern{};
  double threshold = 0;
};

struct BudgetRule {
  std::string pattern{};
  std::string metric{};
  Better better = Better::kLower;
  double limit = 0;

  friend bool operator==(const BudgetRule&, const BudgetRule&) = default;
};

struct Settings {
  double uncontended_threshold = 0.05;
  double contended_threshold = 0.10;
  double exact_threshold = 0.01;
  std::vector<ThresholdRule> rules{};  // For measured values; the last match wins.
  // An unset direction switches off a metric that is judged by default.
  std::map<std::string, std::optional<Better>, std::less<>> counters{};
  std::map<std::string, std::string, std::less<>> renames{};  // From the base's name.
  std::vector<std::string> removals{};                        // Patterns.
  std::vector<BudgetRule> budgets{};

  std::vector<std::string> arguments{};  // For both programs, unless the command line has some.
  // For --base-ref.
  std::string build{};
  std::vector<std::string> programs{};  // Files, globs and folders.

  double threshold_for(std::string_view name, bool contended, std::string_view program = {}) const;
  // Unset for a metric that is not judged.
  std::optional<Better> direction_of(std::string_view metric) const;
  bool removed(std::string_view name, std::string_view program = {}) const;
};

absl::StatusOr<Settings> parse_settings(std::string_view text, std::string_view source);

// An empty path means kSettingsFile in the working folder or, without one, the defaults.
absl::StatusOr<Settings> read_settings(const std::string& path);

// The settings that judge a change. It may add checks, and give the new name of a benchmark. All
// else is the base's: arguments and removals too, since they choose which benchmarks are judged.
Settings settings_for_change(Settings base, const Settings& candidate);

// "5%", or a fraction below 1: a bare 5 could mean either 5% or 500%.
absl::StatusOr<double> parse_threshold(std::string_view text);

// In a pattern, * stands for any text and ? for one byte. It must match the whole name.
bool matches_pattern(std::string_view pattern, std::string_view name);

// The same for a benchmark, which a pattern may name as "PROGRAM: NAME".
bool matches_benchmark(std::string_view pattern, std::string_view name, std::string_view program);

}  // namespace weir::tool::compare
