#include "bench/program/plan.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace weir::bench {
namespace {

using std::chrono::milliseconds;

struct SuiteSpec {
  const char* name;
  Suites marked;
  unsigned rounds;
  milliseconds slice;
};

// Six rounds are the fewest that give a 95% interval. Those of `quick` only screen the contenders,
// and `weir run` then measures the ones that can win.
constexpr std::array<SuiteSpec, 9> kSuites{{{"quick", kQuick, 2, milliseconds(4)},
                                            {"full", kFull, 7, milliseconds(15)},
                                            {"latency", kLatency, 6, milliseconds(7)},
                                            {"oversubscribed", kOversubscribed, 6, milliseconds(8)},
                                            {"sleeping", kSleeping, 6, milliseconds(15)},
                                            {"targets", kFull, 6, milliseconds(8)},
                                            {"gate", kGate, 1, milliseconds(100)},
                                            {"smoke", kSmoke, 1, milliseconds(5)},
                                            {"custom", kFull, 7, milliseconds(10)}}};

std::vector<const Row*> rows_of(const Registry& registry, const SuiteSpec& suite) {
  const bool only_targets = std::string(suite.name) == "targets";
  std::map<std::string, std::set<std::string>> wanted_by_case;
  for (const Target& target : registry.targets()) {
    if (target.full_suite_only) continue;
    for (const Comparison& each : target.comparisons) {
      for (const std::string& name : {each.row, each.baseline}) {
        wanted_by_case[case_of(name)].insert(contender_of(name));
      }
    }
  }
  const auto in_target = [&](const Row& row) {
    const Guarantees guarantees = registry.guarantees_of(row.contender);
    const std::set<std::string>& wanted = wanted_by_case[row.case_name];
    return std::any_of(wanted.begin(), wanted.end(), [&](const std::string& name) {
      return stands_for(name, row.contender, guarantees.role, guarantees.groups);
    });
  };
  std::vector<const Row*> rows;
  for (const Row& row : registry.rows()) {
    if (only_targets ? in_target(row) : (row.suites & suite.marked) == suite.marked) {
      rows.push_back(&row);
    }
  }
  return rows;
}

// The gate watches weir's rows, or else the named subject's in the same cases.
void follow_subject(const Registry& registry, const Selection& selection, Plan& plan) {
  if (selection.suite == "gate" && !selection.subject.empty()) {
    std::set<std::string> cases;
    for (const Row* row : std::exchange(plan.rows, {})) cases.insert(row->case_name);
    for (const Row& row : registry.rows()) {
      if (row.contender == selection.subject && cases.contains(row.case_name))
        plan.rows.push_back(&row);
    }
  }
  const std::string subject = selection.subject.empty() ? "weir" : selection.subject;
  std::erase_if(plan.rows,
                [&](const Row* row) { return row->only_as_subject && row->contender != subject; });
}

absl::Status keep_matches(const Registry& registry, const Selection& selection, Plan& plan) {
  regex_t compiled;
  if (const int error = regcomp(&compiled, selection.pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    regerror(error, &compiled, cause.data(), cause.size());
    return absl::InvalidArgumentError(absl::StrCat(
        "the filter \"", selection.pattern, "\" is not a regular expression: ", cause.data()));
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> owner(&compiled, regfree);
  const auto matches = [&compiled](const Row& row) {
    return regexec(&compiled, row.name().c_str(), 0, nullptr, 0) == 0;
  };
  std::erase_if(plan.rows, [&](const Row* row) { return !matches(*row); });
  if (!plan.rows.empty()) return absl::OkStatus();
  const auto elsewhere =
      std::count_if(registry.rows().begin(), registry.rows().end(),
                    [&](const Row& row) { return !row.only_as_subject && matches(row); });
  return absl::InvalidArgumentError(absl::StrCat(
      "the filter \"", selection.pattern, "\" matches no benchmark",
      selection.suite == "full" ? "" : " of the suite " + selection.suite,
      elsewhere > 0 ? absl::StrCat("; it matches ", elsewhere, " of the suite full") : ""));
}

absl::Status keep_part(const std::string& part, Plan& plan) {
  const std::pair<std::string, std::string> numbers = absl::StrSplit(part, absl::MaxSplits('/', 1));
  std::size_t index = 0;
  std::size_t count = 0;
  if (!absl::SimpleAtoi(numbers.first, &index) || !absl::SimpleAtoi(numbers.second, &count) ||
      index < 1 || index > count) {
    return absl::InvalidArgumentError(
        absl::StrCat("the part \"", part, "\" is not I/N, with I from 1 to N"));
  }
  std::map<std::string, std::size_t> ordinals;
  std::erase_if(plan.rows, [&](const Row* row) {
    return ordinals.try_emplace(row->case_name, ordinals.size()).first->second % count != index - 1;
  });
  if (!plan.rows.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("part ", part, " is empty: there are only ", ordinals.size(), " cases"));
}

}  // namespace

absl::StatusOr<Plan> make_plan(const Registry& registry, const Selection& selection) {
  const auto* const suite =
      std::find_if(kSuites.begin(), kSuites.end(),
                   [&](const SuiteSpec& each) { return selection.suite == each.name; });
  if (suite == kSuites.end()) {
    std::string message =
        absl::StrCat("there is no suite \"", selection.suite, "\"; the suites are");
    for (const SuiteSpec& each : kSuites) absl::StrAppend(&message, " ", each.name);
    return absl::InvalidArgumentError(message);
  }
  Plan plan{rows_of(registry, *suite), suite->rounds, suite->slice};
  follow_subject(registry, selection, plan);
  if (plan.rows.empty()) {
    return absl::InvalidArgumentError("no queue that was asked for can run any of these cases");
  }
  absl::Status status;
  if (!selection.pattern.empty()) status = keep_matches(registry, selection, plan);
  // The default suite is only a sample, so a filter that misses it means the others.
  if (plan.rows.empty() && suite->marked == kQuick) {
    Selection everywhere = selection;
    everywhere.suite = "full";
    absl::StatusOr<Plan> wider = make_plan(registry, everywhere);
    if (wider.ok()) *wider = {wider->rows, plan.rounds, plan.slice};
    return wider;
  }
  if (status.ok() && !selection.part.empty()) status = keep_part(selection.part, plan);
  if (!status.ok()) return status;
  return plan;
}

}  // namespace weir::bench
