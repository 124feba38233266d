#include "bench/harness/target.h"

#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace weir::bench {
namespace {

std::string target_key(std::size_t index, const char* field) {
  return absl::StrFormat("weir_target.%02d.%s", index + 1, field);
}

absl::StatusOr<Target> read_target(const std::map<std::string, std::string>& context,
                                   std::size_t index) {
  const auto field = [&](const char* name) {
    const auto found = context.find(target_key(index, name));
    return found == context.end() ? std::string() : found->second;
  };
  const auto invalid = [&](const char* name) {
    return absl::InvalidArgumentError(
        absl::StrCat("context.", target_key(index, name), " is missing or not valid"));
  };
  Target target{.title = field("title"), .comparisons = {}, .metric = field("metric")};
  if (target.metric.empty()) return invalid("metric");
  if (field("bound") != "at_least" && field("bound") != "at_most") return invalid("bound");
  if (field("bound") == "at_most") target.bound = Bound::kAtMost;
  if (field("combine") != "worst" && field("combine") != "geomean") return invalid("combine");
  if (field("combine") == "geomean") target.combine = Combine::kGeometricMean;
  for (const auto& [name, level] : {std::pair("must", &target.must), {"aim", &target.aim}}) {
    if (field(name).empty()) continue;
    double value = 0;
    if (!absl::SimpleAtod(field(name), &value) || !std::isfinite(value)) return invalid(name);
    *level = value;
  }
  for (const absl::string_view text : absl::StrSplit(field("rows"), "; ", absl::SkipEmpty())) {
    std::pair<std::string, std::string> sides = absl::StrSplit(text, " vs ");
    target.comparisons.push_back({std::move(sides.first), std::move(sides.second)});
  }
  if (target.comparisons.empty()) return invalid("rows");
  return target;
}

}  // namespace

std::map<std::string, std::string> to_context(const std::vector<Target>& targets) {
  std::map<std::string, std::string> context;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i];
    context[target_key(i, "title")] = target.title;
    context[target_key(i, "metric")] = target.metric;
    context[target_key(i, "bound")] = target.bound == Bound::kAtLeast ? "at_least" : "at_most";
    context[target_key(i, "combine")] = target.combine == Combine::kWorst ? "worst" : "geomean";
    if (target.must) context[target_key(i, "must")] = absl::StrCat(*target.must);
    if (target.aim) context[target_key(i, "aim")] = absl::StrCat(*target.aim);
    context[target_key(i, "rows")] =
        absl::StrJoin(target.comparisons, "; ", [](std::string* out, const Comparison& each) {
          absl::StrAppend(out, each.row, each.baseline.empty() ? "" : " vs ", each.baseline);
        });
  }
  return context;
}

absl::StatusOr<std::vector<Target>> targets_in(const std::map<std::string, std::string>& context) {
  std::vector<Target> targets;
  while (context.contains(target_key(targets.size(), "title"))) {
    absl::StatusOr<Target> target = read_target(context, targets.size());
    if (!target.ok()) return target.status();
    targets.push_back(*std::move(target));
  }
  return targets;
}

bool stands_for(std::string_view wanted, std::string_view contender, Role role,
                std::string_view groups) {
  if (wanted == kBestPeer) return is_peer(role);
  if (wanted == kBestMutex) return role == Role::kMutex;
  return wanted == contender ||
         (" " + std::string(groups) + " ").find(" " + std::string(wanted) + " ") !=
             std::string::npos;
}

std::string case_of(const std::string& row) { return row.substr(0, row.rfind('/')); }

std::string contender_of(const std::string& row) { return row.substr(row.rfind('/') + 1); }

}  // namespace weir::bench
