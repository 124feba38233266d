#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/typeset.h"
#include "tools/weir/report/sweeps/sweeps.h"

namespace weir::tool::report {
namespace {

using RunMeasure = double (*)(const sweep::Run&);

constexpr std::size_t kMostWarnings = 6;

// "0% under block and grow; 16.7% under reject", least first. A NaN is left out.
std::string by_strategy(const RunsAtLoad& at, RunMeasure measure, Unit unit) {
  std::vector<const sweep::Run*> runs = at.runs;
  std::erase_if(runs, [&](const sweep::Run* run) { return std::isnan(measure(*run)); });
  std::stable_sort(runs.begin(), runs.end(),
                   [&](const auto* a, const auto* b) { return measure(*a) < measure(*b); });
  std::vector<std::string> clauses;
  for (std::size_t i = 0; i < runs.size();) {
    const std::string value = io::show(measure(*runs[i]), unit);
    std::vector<std::string> names;
    for (; i < runs.size() && io::show(measure(*runs[i]), unit) == value; ++i) {
      names.push_back(brief(runs[i]->strategy));
    }
    const bool all = names.size() > 1 && names.size() == at.runs.size();
    clauses.push_back(io::cat(value, " under ", all ? "every strategy" : io::in_words(names)));
  }
  if (clauses.size() > 8) clauses.erase(clauses.begin() + 4, clauses.end() - 4);
  return io::join(clauses, "; ");
}

bool loses(const RunsAtLoad& at) {
  return std::any_of(at.runs.begin(), at.runs.end(),
                     [](const sweep::Run* run) { return run->lost().count > 0; });
}

std::string at_load(double load) { return io::cat("At ", show_load(load), " load"); }

Highlight loss_finding(const Survey& survey) {
  const auto first = std::find_if(survey.loads.begin(), survey.loads.end(), loses);
  if (first == survey.loads.end()) {
    return {.topic = "Loss",
            .text = io::cat("No message was lost at any load tried, the heaviest being ",
                            show_load(survey.loads.back().load), " the drain rate.")};
  }
  const RunsAtLoad& featured = survey.loads[survey.featured];
  const RunsAtLoad& shown = loses(featured) ? featured : *first;
  std::string text =
      io::cat(at_load(shown.load), ", the share of messages lost was ",
              by_strategy(
                  shown, [](const sweep::Run& run) { return run.loss(); }, Unit::kShare),
              '.');
  if (first != survey.loads.begin()) {
    text +=
        io::cat(" Nothing was lost at the loads tried up to ", show_load((first - 1)->load), '.');
  }
  return {.topic = "Loss", .text = text};
}

void add_measure(std::vector<Highlight>& findings, const RunsAtLoad& at, std::string topic,
                 std::string_view what, RunMeasure measure, Unit unit) {
  const std::string values = by_strategy(at, measure, unit);
  if (values.empty()) return;
  findings.push_back(
      {.topic = std::move(topic), .text = io::cat(at_load(at.load), ", ", what, ' ', values, '.')});
}

// What a strategy that loses little pays instead.
void add_prices(std::vector<Highlight>& findings, const RunsAtLoad& at) {
  add_measure(
      findings, at, "Waiting", "producers were blocked for a total of",
      [](const sweep::Run& run) {
        return run.blocked_seconds > 0 ? nanoseconds(run.blocked_seconds) : std::nan("");
      },
      Unit::kNanoseconds);
  add_measure(
      findings, at, "Memory", "memory peaked at",
      [](const sweep::Run& run) { return static_cast<double>(run.peak_memory_bytes); },
      Unit::kBytes);
  add_measure(
      findings, at, "Disk", "disk use peaked at",
      [](const sweep::Run& run) {
        return run.peak_disk_bytes > 0 ? static_cast<double>(run.peak_disk_bytes) : std::nan("");
      },
      Unit::kBytes);
  add_measure(
      findings, at, "Undelivered",
      "the share of messages neither delivered nor lost at the end was",
      [](const sweep::Run& run) {
        if (run.remaining.count == 0) return std::nan("");
        return static_cast<double>(run.remaining.count) / static_cast<double>(run.offered.count);
      },
      Unit::kShare);
}

void add_imbalance(std::vector<Highlight>& findings, const RunsAtLoad& at) {
  const sweep::Run& run = *at.runs.front();
  if (run.shards.size() < 2) return;
  findings.push_back({.topic = "Shards",
                      .text = io::cat("The busiest of ", io::counted(run.shards.size(), "shard"),
                                      " was offered ", io::show(run.shard_imbalance, Unit::kRatio),
                                      " an even share of the messages.")});
}

void add_advice(std::vector<Highlight>& findings, const Survey& survey) {
  for (const sweep::Advice& advice : survey.result->advice) {
    const bool met = !advice.meet_as_given.empty() ||
                     std::any_of(advice.strategies.begin(), advice.strategies.end(),
                                 [](const auto& strategy) { return strategy.meets_goals; });
    const auto if_met =
        advice.doubts.empty() ? Highlight::Tone::kBetter : Highlight::Tone::kCaution;
    findings.push_back({.tone = met ? if_met : Highlight::Tone::kWorse,
                        .topic = "Advice, " + show_load(advice.load),
                        .text = advice.summary});
  }
}

void add_sweep_cautions(std::vector<Highlight>& findings, const sweep::Result& result) {
  const auto caution = [&](std::string topic, std::string text) {
    findings.push_back({Highlight::Tone::kCaution, std::move(topic), std::move(text)});
  };
  if (result.interrupted) caution("Incomplete", "The sweep was interrupted, so runs are missing.");
  const std::size_t shown = std::min(result.warnings.size(), kMostWarnings);
  for (const sweep::Warning& warning : std::span(result.warnings).first(shown)) {
    caution("Caution", warning.message);
  }
  if (shown < result.warnings.size()) {
    caution("Caution", io::counted(result.warnings.size() - shown, "further warning") +
                           " can be read in the saved file.");
  }
}

}  // namespace

std::vector<Highlight> sweep_findings(const Survey& survey) {
  std::vector<Highlight> findings;
  if (survey.emulated) {
    findings.push_back({Highlight::Tone::kCaution, "Emulated",
                        "This sweep ran under emulation, so its times and losses say nothing of "
                        "real hardware. No finding is drawn from it."});
  } else if (survey.loads.empty()) {
    findings.push_back({Highlight::Tone::kCaution, "Empty", "The sweep holds no runs."});
  } else {
    const RunsAtLoad& featured = survey.loads[survey.featured];
    add_advice(findings, survey);
    findings.push_back(loss_finding(survey));
    add_measure(findings, featured, "Staleness", "the p99 age at delivery was", p99_age,
                Unit::kNanoseconds);
    add_prices(findings, featured);
    add_imbalance(findings, featured);
  }
  add_sweep_cautions(findings, *survey.result);
  return findings;
}

}  // namespace weir::tool::report
