#include "tools/weir/commands/gate/calibrate.h"

#include <algorithm>
#include <optional>

#include "tools/weir/base/cli/output_folder.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/pairing/neighbour.h"

namespace weir::tool::gate {
namespace {

constexpr int kCalibrationVersion = 1;

// The benchmarks of bench/calibration, and the percentage of work that each is given on top.
struct Slowdown {
  std::string_view benchmark;
  int percent;
  std::string_view kind;
};

struct Scenario {
  std::string_view same_kind = "same program";
  std::vector<Slowdown> slowdowns{};
  std::vector<std::string> arguments{};
  std::optional<double> threshold{};
};

Scenario scenario_named(std::string_view name) {
  if (name == "basic") {
    return {.slowdowns = {{"one_thread", 10, "10% slower, one thread"},
                          {"contended", 25, "25% slower, contended"}}};
  }
  if (name == "many") {
    return {"same program, 100 benchmarks",
            {{"one_thread", 10, "10% slower, one of 100"}},
            {"bystanders=98"}};
  }
  if (name == "fine") {
    return {"same program, threshold 2%",
            {{"one_thread", 4, "4% slower, threshold 2%"}},
            {"--benchmark_filter=one_thread"},
            0.02};
  }
  return {};
}

absl::StatusOr<std::vector<compare::Row>> run_trial(const Calibration& calibration,
                                                    std::uint64_t number, bool slowed) {
  const Scenario scenario = scenario_named(calibration.scenario);
  compare::Settings settings = calibration.settings;
  settings.uncontended_threshold = scenario.threshold.value_or(settings.uncontended_threshold);
  Invocation invocation = calibration.invocation;
  for (const std::string& argument : scenario.arguments) invocation.arguments.push_back(argument);
  const ChildProject base(calibration.programs, invocation);
  for (const Slowdown& slowdown : scenario.slowdowns) {
    if (slowed) invocation.arguments.push_back(io::cat(slowdown.benchmark, "=", slowdown.percent));
  }
  const ChildProject candidate(calibration.programs, invocation);
  Schedule schedule = calibration.schedule;
  schedule.seed += number;
  if (scenario.slowdowns.size() == 1) schedule.patience = {};  // One regression settles the trial.
  WEIR_ASSIGN_OR_RETURN(compare::Comparison comparison,
                        run_pairs(base.members(), candidate.members(), schedule, settings));
  if (io::interrupted()) return absl::CancelledError("interrupted");
  for (const compare::Row& row : comparison.rows) {
    if (row.verdict != compare::Verdict::kError) continue;
    return absl::AbortedError(io::cat(row.name, ": ", row.note));
  }
  if (!compare::compared_anything(comparison)) {
    return absl::AbortedError(
        io::cat("nothing could be compared. ", io::join(comparison.notes, " ")));
  }
  return std::move(comparison.rows);
}

// The kinds take turns, so that they meet the same weather.
absl::Status run_trials(const Calibration& calibration, bool busy, cli::Progress& progress,
                        std::vector<Tally>& tallies) {
  const std::size_t same = tallies.size();
  const Scenario scenario = scenario_named(calibration.scenario);
  tallies.push_back({.kind = std::string(scenario.same_kind),
                     .busy_neighbour = busy,
                     .must_clear = scenario.arguments.empty()});
  for (const Slowdown& slowdown : scenario.slowdowns) {
    tallies.push_back({std::string(slowdown.kind), true, busy});
  }
  BusyNeighbour neighbour;
  if (busy) WEIR_RETURN_IF_ERROR(neighbour.start());
  for (std::size_t trial = 0; trial < calibration.trials; ++trial) {
    WEIR_ASSIGN_OR_RETURN(auto rows, run_trial(calibration, 2 * trial, false));
    tallies[same].add(rows);
    if (!scenario.slowdowns.empty()) {
      WEIR_ASSIGN_OR_RETURN(rows, run_trial(calibration, 2 * trial + 1, true));
      for (std::size_t i = 0; i < scenario.slowdowns.size(); ++i) {
        std::vector<compare::Row> own = rows;
        std::erase_if(own, [&](const auto& row) {
          return !row.name.starts_with(scenario.slowdowns[i].benchmark);
        });
        tallies[same + 1 + i].add(own);
      }
    }
    progress.advance(busy ? "with a busy neighbour" : "without a neighbour");
  }
  return absl::OkStatus();
}

cli::Table table_of(std::span<const Tally> tallies) {
  constexpr cli::Align kRight = cli::Align::kRight;
  cli::Table table({"candidate",
                    "neighbour",
                    {"trials", kRight},
                    {"regressed", kRight},
                    {"improved", kRight},
                    {"inconclusive", kRight},
                    {"unchanged", kRight},
                    {"median change", kRight},
                    {"median pairs", kRight},
                    "goal"});
  for (const Tally& tally : tallies) {
    const bool met = tally.meets_goal();
    table.add_row({tally.kind,
                   tally.busy_neighbour ? "busy" : "none",
                   io::cat(tally.trials()),
                   io::cat(tally.regressed),
                   io::cat(tally.improved),
                   io::cat(tally.inconclusive),
                   io::cat(tally.unchanged),
                   io::format_change(bench::stats::median(tally.changes)),
                   io::cat(bench::stats::median(tally.pairs)),
                   {met ? "met" : "missed", met ? cli::Style::kGood : cli::Style::kBad}});
  }
  return table;
}

std::string json_of(std::span<const Tally> tallies, std::string_view failure) {
  io::Json kinds = io::Json::array();
  for (const Tally& tally : tallies) {
    kinds.push_back(io::Json::object({{"candidate", tally.kind},
                                      {"busy_neighbour", tally.busy_neighbour},
                                      {"trials", tally.trials()},
                                      {"regressed", tally.regressed},
                                      {"improved", tally.improved},
                                      {"inconclusive", tally.inconclusive},
                                      {"unchanged", tally.unchanged},
                                      {"median_change", bench::stats::median(tally.changes)},
                                      {"median_pairs", bench::stats::median(tally.pairs)},
                                      {"goal_met", tally.meets_goal()}}));
  }
  return io::write_json(
      io::Json::object({{"format", "weir-calibration"},
                        {"version", kCalibrationVersion},
                        {"interrupted", io::interrupted()},
                        {"failure", failure.empty() ? io::Json() : io::Json(failure)},
                        {"kinds", kinds}}));
}

}  // namespace

void Tally::add(std::span<const compare::Row> rows) {
  using compare::Verdict;
  if (rows.empty()) return;
  const auto any = [&](Verdict verdict) {
    return std::any_of(rows.begin(), rows.end(),
                       [&](const auto& row) { return row.verdict == verdict; });
  };
  if (any(Verdict::kRegressed)) {
    ++regressed;
  } else if (any(Verdict::kImproved)) {
    ++improved;
  } else {
    ++(any(Verdict::kInconclusive) ? inconclusive : unchanged);
  }
  changes.push_back(0);
  pairs.push_back(0);
  for (const compare::Row& row : rows) {
    if (std::abs(row.change.value_or(0)) > std::abs(changes.back())) changes.back() = *row.change;
    pairs.back() = std::max(pairs.back(), static_cast<double>(row.base_samples.size()));
  }
}

bool Tally::meets_goal() const {
  if (slowed) return 100 * regressed >= 95 * trials();
  return 100 * regressed <= trials() && (!must_clear || 100 * unchanged >= 95 * trials());
}

absl::StatusOr<std::vector<Tally>> calibrate(const Calibration& calibration) {
  cli::Progress progress("Trials",
                         calibration.trials * (calibration.quiet && calibration.busy ? 2 : 1));
  std::vector<Tally> tallies;
  absl::Status status;
  if (calibration.quiet) status = run_trials(calibration, false, progress, tallies);
  if (calibration.busy && status.ok()) status = run_trials(calibration, true, progress, tallies);
  if (!absl::IsCancelled(status)) WEIR_RETURN_IF_ERROR(status);
  std::erase_if(tallies, [](const Tally& tally) { return tally.trials() == 0; });
  return tallies;
}

absl::StatusOr<cli::Exit> publish_tallies(const absl::StatusOr<std::vector<Tally>>& outcome,
                                          const compare::OutputFlags& output) {
  const std::vector<Tally> tallies = outcome.value_or(std::vector<Tally>());
  const std::string_view failure = io::message_of(outcome.status());
  const cli::Table table = table_of(tallies);
  const std::string json = json_of(tallies, failure);
  absl::Status written;
  if (!output.out.empty()) {
    const std::string folder =
        cli::OutputFolder{output.out, {"calibration.json"}}.place_for(io::interrupted());
    written.Update(io::write_atomically(folder + "/calibration.json", json));
    written.Update(io::write_atomically(
        folder + "/calibration.md",
        outcome.ok() ? table.markdown()
                     : io::cat("The calibration failed: ", io::escape_markdown(failure), '\n')));
  }
  WEIR_RETURN_IF_ERROR(outcome.status());
  if (output.format == "json") {
    cli::print(json);
  } else {
    cli::print(output.format == "markdown" ? table.markdown() : table.terminal());
    cli::print(
        "\nGoals: the same program regresses in at most 1% of trials, and a slower one in at least "
        "95%.\nIn the basic scenario, the same program is also unchanged in at least 95%.\n");
  }
  WEIR_RETURN_IF_ERROR(written);
  const bool met = std::all_of(tallies.begin(), tallies.end(),
                               [](const Tally& each) { return each.meets_goal(); });
  return met ? cli::Exit::kOk : cli::Exit::kRegression;
}

}  // namespace weir::tool::gate
