#include "tools/weir/formats/compare/settings.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::compare {
namespace {

constexpr int kSettingsVersion = 1;
constexpr std::uint64_t kLargestSettingsBytes = std::uint64_t{1} << 20;

// Unlike a duration, it keeps fractions of a nanosecond.
absl::StatusOr<double> parse_nanoseconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> kUnits{
      {{"ns", 1}, {"us", 1e3}, {"\u00b5s", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
  for (const auto& [unit, scale] : kUnits) {
    if (!text.ends_with(unit)) continue;
    const auto number = io::parse_number(io::trim(text.substr(0, text.size() - unit.size())));
    if (number.ok() && *number > 0) return *number * scale;
  }
  return io::bad_input(io::quote(text), " is not a time with a unit, such as 1.5ns or 20us");
}

absl::StatusOr<double> parse_amount(std::string_view text) {
  const absl::StatusOr<double> number = io::parse_number(text);
  return number.ok() ? number : io::parse_rate(text);
}

std::optional<double> read_quantity(const io::Field& field,
                                    absl::StatusOr<double> (*parse)(std::string_view)) {
  if (!field.present()) return std::nullopt;
  const io::Json& json = field.json();
  const auto value = parse(json.is_string() ? io::trim(*json.as_string()) : io::describe(json));
  if (value.ok()) return *value;
  field.fail(io::message_of(value.status()));
  return std::nullopt;
}

void read_thresholds(const io::Field& root, Settings& settings) {
  const io::Field field = root["thresholds"];
  field.allow_keys({"uncontended", "contended", "exact"});
  const auto read = [&](std::string_view key, double& threshold) {
    threshold = read_quantity(field[key], parse_threshold).value_or(threshold);
  };
  read("uncontended", settings.uncontended_threshold);
  read("contended", settings.contended_threshold);
  read("exact", settings.exact_threshold);
  for (const io::Field& rule : root["benchmarks"].items()) {
    rule.allow_keys({"match", "threshold"});
    settings.rules.push_back(
        {rule["match"].required().string().value_or(""),
         read_quantity(rule["threshold"].required(), parse_threshold).value_or(0)});
  }
}

void read_counters(const io::Field& field, Settings& settings) {
  constexpr std::array<std::optional<Better>, 3> kMeanings{Better::kLower, Better::kHigher, {}};
  for (const io::Field& counter : field.members()) {
    if (counter.key() == results::kRealTime) counter.fail("real_time is always judged");
    settings.counters[std::string(counter.key())] =
        kMeanings[counter.required().choice({"lower", "higher", "ignore"}).value_or(0)];
  }
}

void read_renames(const io::Field& field, Settings& settings) {
  std::set<std::string> taken;
  for (const io::Field& rename : field.members()) {
    const std::string to = rename.required().string().value_or("");
    if (!taken.insert(to).second) rename.fail(io::cat("two names become ", io::quote(to)));
    settings.renames[std::string(rename.key())] = to;
  }
}

void read_budget(const io::Field& field, Settings& settings) {
  field.allow_keys({"match", "metric", "max", "min"});
  const std::string pattern = field["match"].required().string().value_or("");
  const std::string metric = field["metric"].string().value_or(std::string(results::kRealTime));
  const auto parse = results::is_time(metric) ? parse_nanoseconds : parse_amount;
  const std::optional<double> most = read_quantity(field["max"], parse);
  const std::optional<double> least = read_quantity(field["min"], parse);
  if (most) settings.budgets.push_back({pattern, metric, Better::kLower, *most});
  if (least) settings.budgets.push_back({pattern, metric, Better::kHigher, *least});
  if (!most && !least) field.fail("needs a max or a min");
}

// One, or a list.
void read_programs(const io::Field& field, Settings& settings) {
  for (const io::Field& each : field.json().is_array() ? field.items() : std::vector{field}) {
    std::string pattern = each.string().value_or("");
    if (!pattern.empty()) settings.programs.push_back(std::move(pattern));
  }
}

}  // namespace

double Settings::threshold_for(std::string_view name, bool contended,
                               std::string_view program) const {
  for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
    if (matches_benchmark(rule->pattern, name, program)) return rule->threshold;
  }
  return contended ? contended_threshold : uncontended_threshold;
}

std::optional<Better> Settings::direction_of(std::string_view metric) const {
  if (const auto found = counters.find(metric); found != counters.end()) return found->second;
  if (results::is_rate(metric)) return Better::kHigher;
  if (metric == results::kRealTime || metric == "allocs_per_iter") return Better::kLower;
  return std::nullopt;
}

bool Settings::removed(std::string_view name, std::string_view program) const {
  return std::any_of(removals.begin(), removals.end(), [&](const std::string& pattern) {
    return matches_benchmark(pattern, name, program);
  });
}

absl::StatusOr<Settings> parse_settings(std::string_view text, std::string_view source) {
  WEIR_ASSIGN_OR_RETURN(const io::Json document,
                        io::parse_yaml(text, source, {.may_be_empty = true}));
  Settings settings;
  if (document.is_null()) return settings;
  io::Reader reader(document, source);
  const io::Field root = reader.root();
  root["version"].version(kSettingsVersion);
  root.allow_keys({"version", "thresholds", "benchmarks", "counters", "renames", "removals",
                   "budgets", "build", "program", "arguments"});
  read_thresholds(root, settings);
  read_counters(root["counters"], settings);
  read_renames(root["renames"], settings);
  for (const io::Field& pattern : root["removals"].items()) {
    settings.removals.push_back(pattern.required().string().value_or(""));
  }
  for (const io::Field& budget : root["budgets"].items()) read_budget(budget, settings);
  for (const io::Field& argument : root["arguments"].items()) {
    settings.arguments.push_back(argument.required().string().value_or(""));
  }
  settings.build = root["build"].string().value_or("");
  read_programs(root["program"], settings);
  WEIR_RETURN_IF_ERROR(reader.status());
  return settings;
}

absl::StatusOr<Settings> read_settings(const std::string& path) {
  std::error_code ignored;
  if (path.empty() && !std::filesystem::exists(kSettingsFile, ignored)) return Settings{};
  const std::string source = path.empty() ? std::string(kSettingsFile) : path;
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(source, kLargestSettingsBytes));
  return parse_settings(text, source);
}

Settings settings_for_change(Settings base, const Settings& candidate) {
  if (base.build.empty()) base.build = candidate.build;
  if (base.programs.empty()) base.programs = candidate.programs;
  base.renames.insert(candidate.renames.begin(), candidate.renames.end());
  for (const auto& [metric, better] : candidate.counters) {
    if (!base.direction_of(metric)) base.counters[metric] = better;
  }
  for (const BudgetRule& budget : candidate.budgets) {
    if (std::find(base.budgets.begin(), base.budgets.end(), budget) == base.budgets.end()) {
      base.budgets.push_back(budget);
    }
  }
  return base;
}

absl::StatusOr<double> parse_threshold(std::string_view text) {
  if (const auto bare = io::parse_number(text); bare.ok() && *bare >= 1) {
    return io::bad_input(io::quote(text), " is ambiguous; write ", text, "%");
  }
  return io::parse_fraction(text);
}

bool matches_pattern(std::string_view pattern, std::string_view name) {
  std::size_t at = 0;
  std::size_t after_star = std::string_view::npos;
  std::size_t retry_from = 0;
  for (std::size_t i = 0; i < name.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      retry_from = i;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == name[i])) {
      ++at;
      ++i;
    } else if (after_star != std::string_view::npos) {
      at = after_star;
      i = ++retry_from;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

bool matches_benchmark(std::string_view pattern, std::string_view name, std::string_view program) {
  if (matches_pattern(pattern, name)) return true;
  // Or "*parse*" would take in every benchmark of the program parse_bench.
  if (program.empty() || pattern.find(": ") == std::string_view::npos) return false;
  const std::string_view file = program.substr(program.rfind('/') + 1);
  return matches_pattern(pattern, io::cat(program, ": ", name)) ||
         matches_pattern(pattern, io::cat(file, ": ", name));
}

}  // namespace weir::tool::compare
