#include <algorithm>
#include <array>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/metrics.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostCounters = 8;

struct SpreadColumn {
  const char* title;
  const char* counter;
  Unit unit = Unit::kNanoseconds;
};

constexpr std::array<SpreadColumn, 6> kSpreadColumns{
    {{"p50", "p50_ns"},
     {"p99", "p99_ns"},
     {"p99.9", "p999_ns"},
     {"p99.99", "p9999_ns"},
     {"Max", "max_ns"},
     {"Least share", "min_producer_share", Unit::kShare}}};

std::string time_cell(double time) { return io::show(time, Unit::kNanoseconds); }

std::string interval_cell(const std::optional<Interval>& interval, Unit unit) {
  if (!interval) return std::string(io::kNoValue);
  return io::cat(io::show(interval->low, unit), " to ", io::show(interval->high, unit));
}

std::string role_in_words(bench::Role role) {
  if (role == bench::Role::kWeir) return "this project";
  if (role == bench::Role::kBare) return "without limits";
  return bench::is_peer(role) ? "peer with limits" : "reference";
}

Listing speedup_listing(const Suite& suite) {
  Listing listing{.title = brief(suite.subject) + " against the best peer",
                  .note =
                      "A ratio above 1 means that the peer is slower. The two ran side by side in "
                      "every round, and the times are those of the round with the median ratio.",
                  .table = cli::Table({"Case",
                                       {brief(suite.subject), kNumeric},
                                       "Best peer",
                                       {"Its time", kNumeric},
                                       {"Ratio", kNumeric},
                                       {"95% interval", kNumeric}})};
  for (const Case& contest : suite.cases) {
    if (!contest.speedup) continue;
    const results::Ratio& speedup = *contest.speedup;
    listing.table.add_row({contest.name, time_cell(speedup.middle.below),
                           contest.best_peer()->contender, time_cell(speedup.middle.above),
                           io::show(speedup.value, Unit::kRatio),
                           interval_cell(speedup.interval, Unit::kRatio)});
  }
  return listing;
}

Listing contest_listing(const Suite& suite) {
  std::vector<cli::Column> columns{
      "Case", "Contender", {"Time", kNumeric}, {"Interval", kNumeric}, {"Messages", kNumeric}};
  add_spread_columns(columns);
  columns.emplace_back("Lacks");
  Listing listing{
      .title = "Every benchmark",
      .note =
          io::cat("Time is what a call adds where threads work, and otherwise is per completed "
                  "operation. The interval is the ",
                  kIntervalInWords,
                  ". Least share is the part of all pushes made by the producer that made fewest."),
      .table = cli::Table(std::move(columns))};
  for (const Case& contest : suite.cases) {
    for (const Entry& entry : contest.entries) {
      std::vector<cli::Cell> cells{
          contest.name + (entry.counter("oversubscribed") > 0 ? " (oversubscribed)" : ""),
          entry.contender, time_cell(entry.time), interval_cell(entry.interval, Unit::kNanoseconds),
          io::show(entry.counter("messages_per_second"), Unit::kPerSecond)};
      add_spread_cells(entry, Notation::kPage, cells);
      cells.emplace_back(entry.guarantees.lacks);
      listing.table.add_row(std::move(cells));
    }
  }
  return listing;
}

std::string counters_cell(const results::Benchmark& benchmark) {
  std::vector<std::string> counters;
  for (const results::Metric& metric : benchmark.metrics) {
    if (results::is_time(metric.name)) continue;
    counters.push_back(
        io::cat(brief(metric.name), ' ',
                io::show(metric.typical().value_or(std::nan("")), unit_of(metric.name))));
  }
  return counters.size() > kMostCounters ? io::in_words(counters, kMostCounters)
                                         : io::join(counters, ", ");
}

Listing plain_listing(const Suite& suite) {
  Listing listing{
      .title = "Every benchmark",
      .note = io::cat("Figures are medians; the interval is the ", kIntervalInWords, '.'),
      .table = cli::Table({"Benchmark",
                           {"Real time", kNumeric},
                           {"Interval", kNumeric},
                           {"Standard deviation", kNumeric},
                           {"CPU time", kNumeric},
                           "Counters"})};
  for (const Entry& entry : suite.entries) {
    const results::Metric* time = entry.benchmark->find(results::kRealTime);
    listing.table.add_row(
        {entry.benchmark->name, time_cell(entry.time),
         interval_cell(entry.interval, Unit::kNanoseconds),
         time_cell(time != nullptr ? time->stddev.value_or(std::nan("")) : std::nan("")),
         time_cell(entry.counter(results::kCpuTime)), counters_cell(*entry.benchmark)});
  }
  return listing;
}

Listing unmeasured_listing(const Suite& suite) {
  Listing listing{.title = "Failed and skipped",
                  .table = cli::Table({"Benchmark", "Outcome", "Message"})};
  for (const results::Benchmark& benchmark : suite.results->benchmarks) {
    if (benchmark.outcome == results::Outcome::kMeasured) continue;
    const bool failed = benchmark.outcome == results::Outcome::kError;
    listing.table.add_row({benchmark.name, failed ? "failed" : "skipped", benchmark.message});
  }
  return listing;
}

// In weir's files, the library's own build type says nothing of how the benchmarks were built.
Listing context_listing(const Suite& suite) {
  Listing listing{.title = "Host and build", .table = cli::Table({"Field", "Value"})};
  for (const auto& [key, value] : suite.results->context.fields) {
    if (key.starts_with("weir_contender.") || key.starts_with("weir_target.")) continue;
    if (suite.from_weir && key == "library_build_type") continue;
    listing.table.add_row({key, value});
  }
  return listing;
}

}  // namespace

Listing target_listing(std::span<const io::Json> targets, Notation notation) {
  Listing listing{.title = "Targets",
                  .table = cli::Table({"Target",
                                       {"Must", kNumeric},
                                       {"Aim", kNumeric},
                                       {"Measured", kNumeric},
                                       {"95% interval", kNumeric},
                                       "Verdict"})};
  const bool page = notation == Notation::kPage;
  for (const io::Json& target : targets) {
    const auto text = [&](std::string_view key) { return target[key].as_string().value_or(""); };
    const auto number = [&](std::string_view key, std::string_view prefix = "") {
      const std::optional<double> value = target[key].as_double();
      return io::cat(value ? prefix : "", figure_cell(value.value_or(NAN), Unit::kPlain, notation));
    };
    const std::string_view at_most = page ? "≤ " : "<= ";
    const std::string_view at_least = page ? "≥ " : ">= ";
    const std::string_view bound = text("bound") == "at_most" ? at_most : at_least;
    listing.table.add_row(
        {text("title"),
         number("must", bound),
         number("aim", bound),
         number("measured"),
         target["low"].is_number() ? number("low") + number("high", " to ") : number("low"),
         {text("verdict"), text("verdict") == "missed" ? cli::Style::kBad : cli::Style::kPlain}});
  }
  return listing;
}

void add_spread_columns(std::vector<cli::Column>& columns) {
  for (const SpreadColumn& each : kSpreadColumns) columns.emplace_back(each.title, kNumeric);
}

void add_spread_cells(const Entry& entry, Notation notation, std::vector<cli::Cell>& cells) {
  for (const SpreadColumn& each : kSpreadColumns) {
    cells.emplace_back(figure_cell(entry.counter(each.counter), each.unit, notation));
  }
}

Listing contender_listing(const Suite& suite) {
  Listing listing{.title = "What each contender guarantees",
                  .table = cli::Table({"Contender", "Role", "Has", "Lacks"}),
                  .folded = false};
  std::vector<std::pair<std::string, bench::Guarantees>> contenders(suite.contenders.begin(),
                                                                    suite.contenders.end());
  std::stable_sort(contenders.begin(), contenders.end(),
                   [](const auto& a, const auto& b) { return a.second.role < b.second.role; });
  for (const auto& [name, guarantees] : contenders) {
    if (guarantees.has.empty() && guarantees.lacks.empty()) continue;
    listing.table.add_row({name, role_in_words(guarantees.role), guarantees.has, guarantees.lacks});
  }
  return listing;
}

std::vector<Listing> suite_listings(const Suite& suite) {
  std::vector<Listing> listings{speedup_listing(suite),
                                target_listing(suite.targets(), Notation::kPage),
                                suite.from_weir ? contest_listing(suite) : plain_listing(suite),
                                unmeasured_listing(suite), context_listing(suite)};
  if (suite.emulated) {
    for (Listing& listing : listings) listing.title += " (emulated)";
  }
  return listings;
}

Listing side_by_side_listing(std::span<const Suite> suites) {
  std::vector<cli::Column> columns{"Benchmark"};
  std::vector<std::vector<cli::Cell>> rows;
  std::map<std::string_view, std::size_t> places;
  for (const Suite& suite : suites) {
    columns.emplace_back(brief(suite.source()) + (suite.emulated ? " (emulated)" : ""), kNumeric);
    for (const Entry& entry : suite.entries) {
      const auto [place, added] = places.try_emplace(entry.benchmark->name, rows.size());
      if (added) rows.emplace_back(suites.size() + 1, io::kNoValue).front() = entry.name;
      rows[place->second][columns.size() - 1] = time_cell(entry.time);
    }
  }
  Listing listing{.title = "Real time in each file", .table = cli::Table(std::move(columns))};
  for (std::vector<cli::Cell>& row : rows) listing.table.add_row(std::move(row));
  return listing;
}

}  // namespace weir::tool::report
