#include "tools/weir/report/sweeps/sweeps.h"

#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/typeset.h"
#include "tools/weir/report/sweeps/limits.h"

namespace weir::tool::report {
namespace {

using Cells = std::vector<cli::Cell>;

std::string as_sentence(std::string_view text) {
  text = io::trim(text);
  if (text.empty()) return {};
  return io::cat(text, text.back() == '.' ? " " : ". ");
}

std::string sweep_summary(const Survey& survey) {
  const sweep::WorkloadSummary& workload = survey.result->workload;
  std::string text = as_sentence(workload.description) + as_sentence(workload.broker);
  if (!workload.traffic.empty()) text += "Traffic: " + as_sentence(workload.traffic);
  for (const std::string& reading : workload.trace_readings) text += as_sentence(reading);
  text += io::cat(io::counted(workload.producers, "producer"), ", ",
                  io::counted(workload.consumers, "consumer"), " and ",
                  io::counted(workload.shards, "shard"));
  const std::string limits =
      limits_text(workload.max_count, workload.max_bytes, {}, io::Notation::kPage);
  if (limits != kNoLimit)
    text += io::cat(workload.shards > 1 ? ", each" : ",", " limited to ", limits);
  if (workload.pool_bytes)
    text += "; a memory pool of " + io::show_exact_bytes(*workload.pool_bytes);
  if (workload.disk_bytes) text += "; disk up to " + io::show_exact_bytes(*workload.disk_bytes);
  return io::cat(text, ". Load is the arrival rate over the drain rate. ",
                 survey.result->clock == "virtual"
                     ? "Modelled on the virtual clock, which counts no CPU cost."
                     : io::cat("Run on the real clock on ", survey.host, '.'));
}

Listing run_listing(const Survey& survey, std::string title, std::vector<cli::Column> columns,
                    Cells (*cells_of)(const sweep::Run&)) {
  columns.insert(columns.begin(), {{"Load", kNumeric}, "Strategy"});
  Listing listing{.title = std::move(title) + (survey.emulated ? " (emulated)" : ""),
                  .table = cli::Table(std::move(columns))};
  for (const RunsAtLoad& at : survey.loads) {
    for (const sweep::Run* run : at.runs) {
      Cells cells = cells_of(*run);
      cells.insert(cells.begin(), {show_load(at.load), brief(run->strategy)});
      listing.table.add_row(std::move(cells));
    }
  }
  return listing;
}

Cells outcome_cells(const sweep::Run& run) {
  std::vector<std::string> reasons;
  reasons.reserve(run.losses.size());
  for (const bench::Loss& loss : run.losses) {
    reasons.push_back(io::cat(brief(loss.reason), ' ', io::format_count(loss.lost.count), " (",
                              show_size(loss.lost.bytes), ')'));
  }
  return {io::format_count(run.offered.count),  io::format_count(run.delivered.count),
          io::format_count(run.evicted.count),  io::format_count(run.expired.count),
          io::format_count(run.rejected.count), io::format_count(run.remaining.count),
          io::show(run.loss(), Unit::kShare),   io::join(reasons, ", ")};
}

Cells time_cells(const sweep::Run& run) {
  const auto time = [](const bench::Latency& latency, double seconds) {
    return io::show(sampled(latency, seconds), Unit::kNanoseconds);
  };
  return {io::show(run.delivered_rate, Unit::kPerSecond),
          time(run.age, run.age.p50()),
          time(run.age, run.age.p99()),
          time(run.age, run.age.p999()),
          time(run.push_latency, run.push_latency.p50()),
          time(run.push_latency, run.push_latency.p99()),
          time(run.push_latency, run.push_latency.p999()),
          show_seconds(run.blocked_seconds),
          show_seconds(run.recovery_seconds.value_or(std::nan("")))};
}

Cells resource_cells(const sweep::Run& run) {
  return {io::format_count(run.peak_count),
          show_size(run.peak_bytes),
          show_size(run.peak_memory_bytes),
          show_size(run.peak_disk_bytes),
          run.cost ? show_size(run.cost->resident_bytes) : std::string(io::kNoValue),
          run.cost ? show_seconds(run.cost->cpu_seconds) : std::string(io::kNoValue),
          io::show(run.shard_imbalance, Unit::kRatio)};
}

Listing group_listing(const Survey& survey, const char* kind,
                      std::vector<bench::Group> bench::Measurement::*groups) {
  Listing listing{.title = "Loss and age by " + io::to_lower(kind),
                  .table = cli::Table({{"Load", kNumeric},
                                       "Strategy",
                                       kind,
                                       {"Offered", kNumeric},
                                       {"Delivered", kNumeric},
                                       {"Lost", kNumeric},
                                       {"Age p50", kNumeric},
                                       {"Age p99", kNumeric}})};
  for (const RunsAtLoad* at : survey.featured_first()) {
    for (const sweep::Run* run : at->runs) {
      for (const bench::Group& group : run->*groups) {
        listing.table.add_row({show_load(at->load), brief(run->strategy), brief(group.name),
                               io::format_count(group.offered.count),
                               io::format_count(group.delivered.count),
                               io::show(group.loss(), Unit::kShare),
                               io::show(sampled(group.age, group.age.p50()), Unit::kNanoseconds),
                               io::show(sampled(group.age, group.age.p99()), Unit::kNanoseconds)});
      }
    }
  }
  return listing;
}

std::vector<Listing> run_listings(const Survey& survey) {
  const std::vector<cli::Column> outcomes{
      {"Offered", kNumeric},  {"Delivered", kNumeric}, {"Evicted", kNumeric}, {"Expired", kNumeric},
      {"Rejected", kNumeric}, {"Remaining", kNumeric}, {"Lost", kNumeric},    "Lost by reason"};
  const std::vector<cli::Column> times{
      {"Delivered", kNumeric},  {"Age p50", kNumeric},  {"Age p99", kNumeric},
      {"Age p99.9", kNumeric},  {"Push p50", kNumeric}, {"Push p99", kNumeric},
      {"Push p99.9", kNumeric}, {"Blocked", kNumeric},  {"Recovery", kNumeric}};
  const std::vector<cli::Column> resources{{"Peak count", kNumeric},      {"Peak bytes", kNumeric},
                                           {"Peak memory", kNumeric},     {"Peak disk", kNumeric},
                                           {"Resident growth", kNumeric}, {"CPU time", kNumeric},
                                           {"Shard imbalance", kNumeric}};
  return {run_listing(survey, "What became of the messages", outcomes, outcome_cells),
          run_listing(survey, "Rates and times", times, time_cells),
          run_listing(survey, "Memory, disk and CPU", resources, resource_cells),
          group_listing(survey, "Priority", &sweep::Run::priorities),
          group_listing(survey, "Tenant", &sweep::Run::tenants)};
}

std::string goals_in_words(const sweep::Goals& goals) {
  std::vector<std::string> parts;
  if (goals.loss) parts.push_back("loss of at most " + io::show(*goals.loss, Unit::kShare));
  if (goals.age_p99) parts.push_back("a p99 age of at most " + show_seconds(*goals.age_p99));
  if (goals.memory_bytes)
    parts.push_back("memory of at most " + io::show_exact_bytes(*goals.memory_bytes));
  parts.emplace_back(goals.may_wait ? "producers that may wait" : "producers that never wait");
  return io::cat("The goals: ", io::in_words(parts), '.');
}

Cells recommendation_cells(const sweep::Advice& advice, const sweep::Recommendation& option) {
  const double load = advice.load;
  if (!option.meets_goals) {
    return {show_load(load), brief(option.strategy), "no: " + option.reason, "", "", "", "", ""};
  }
  const std::string limits =
      limits_text(option.max_count, option.max_bytes, option.disk_bytes, io::Notation::kPage);
  return {show_load(load),
          brief(option.strategy),
          limits == kNoLimit ? "yes" : "yes, at " + limits,
          io::show(option.loss, Unit::kShare),
          show_seconds(option.age_p99),
          show_seconds(option.blocked_seconds),
          show_size(option.peak_memory_bytes),
          option.confidence
              ? sweep::samples_met(option.confidence->met, option.confidence->samples, advice)
              : std::string(io::kNoValue)};
}

Listing choice_listing(const Survey& survey) {
  std::vector<cli::Column> columns = choice_columns();
  columns.insert(columns.begin(), {{"Load", kNumeric}, "Strategy"});
  Listing listing{
      .title = "What the margin buys",
      .note = "The needed limit is the least that met the goals on the given traffic itself.",
      .table = cli::Table(std::move(columns)),
      .folded = false};
  for (const sweep::Advice& advice : survey.result->advice) {
    for (const sweep::Recommendation& option : advice.strategies) {
      for (const sweep::LimitChoice& choice : option.choices) {
        Cells cells = choice_cells(choice, advice, io::Notation::kPage);
        cells.insert(cells.begin(), {show_load(advice.load), brief(option.strategy)});
        listing.table.add_row(std::move(cells));
      }
    }
  }
  return listing;
}

void add_recommendations(Section& section, const Survey& survey) {
  Listing listing{.title = "Advice",
                  .note = survey.result->goals ? goals_in_words(*survey.result->goals) : "",
                  .table = cli::Table({{"Load", kNumeric},
                                       "Strategy",
                                       "Can it meet the goals?",
                                       {"Lost", kNumeric},
                                       {"Age p99", kNumeric},
                                       {"Blocked", kNumeric},
                                       {"Peak memory", kNumeric},
                                       "Held on"}),
                  .folded = false};
  Snippet snippet{.title = "Options to paste"};
  for (const sweep::Advice& advice : survey.result->advice) {
    for (const sweep::Recommendation& option : advice.strategies) {
      listing.table.add_row(recommendation_cells(advice, option));
      if (!option.meets_goals) continue;
      snippet.code += io::cat(snippet.code.empty() ? "" : "\n\n", "// ", brief(option.strategy),
                              " at ", show_load(advice.load), " load\n", option.code);
    }
  }
  section.add(std::move(listing));
  section.add(choice_listing(survey));
  section.add(std::move(snippet));
}

Section sweep_section(const Survey& survey, bool among_several) {
  const std::string& name = survey.result->workload.name;
  Section section{.id = "sweep",
                  .title = name.empty() ? "Sweep" : "Sweep: " + brief(name),
                  .summary = sweep_summary(survey),
                  .findings = sweep_findings(survey)};
  if (among_several) section.title += io::cat(" (", brief(survey.source), ')');
  add_recommendations(section, survey);
  for (Chart& chart : sweep_charts(survey)) section.add(std::move(chart));
  for (Listing& listing : run_listings(survey)) section.add(std::move(listing));
  return section;
}

}  // namespace

std::vector<Section> sweep_sections(std::span<const SavedSweep> sweeps) {
  const std::vector<Survey> surveys(sweeps.begin(), sweeps.end());
  std::vector<Section> sections;
  if (surveys.size() > 1) {
    sections.push_back({.id = "side-by-side",
                        .title = "Sweeps side by side",
                        .summary = "Each sweep is drawn from its own file; nothing is pooled.",
                        .blocks = {sweeps_side_by_side(surveys)}});
  }
  for (const Survey& survey : surveys)
    sections.push_back(sweep_section(survey, surveys.size() > 1));
  return sections;
}

}  // namespace weir::tool::report
