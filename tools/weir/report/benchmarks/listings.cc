#include <algorithm>

#include "tools/weir/io/strings.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/metrics.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostCounters = 8;

std::string time_cell(double time) { return show(time, Unit::kNanoseconds); }

std::string interval_cell(const std::optional<Interval>& interval, Unit unit) {
  if (!interval) return std::string(kNoValue);
  return io::cat(show(interval->low, unit), " to ", show(interval->high, unit));
}

std::string role_in_words(bench::Role role) {
  if (role == bench::Role::kWeir) return "this project";
  if (role == bench::Role::kBare) return "without limits";
  return bench::is_peer(role) ? "peer with limits" : "reference";
}

Listing duel_listing(const Suite& suite) {
  Listing listing{.title = "weir against the best peer",
                  .note =
                      "A ratio above 1 means that weir is faster. It comes from rounds run side "
                      "by side, so it can differ a little from the ratio of the medians.",
                  .columns = {{"Case", false},
                              {"weir"},
                              {"Best peer", false},
                              {"Its time"},
                              {"Ratio"},
                              {"95% interval"}}};
  for (const Case& contest : suite.cases) {
    if (!contest.duel) continue;
    const Duel& duel = *contest.duel;
    listing.rows.push_back({contest.name, time_cell(duel.weir_time), duel.peer,
                            time_cell(duel.peer_time), show(duel.ratio, Unit::kRatio),
                            interval_cell(duel.interval, Unit::kRatio)});
  }
  return listing;
}

Listing target_listing(const Suite& suite) {
  Listing listing{.title = "Targets",
                  .columns = {{"Target", false},
                              {"Must"},
                              {"Aim"},
                              {"Measured"},
                              {"95% interval"},
                              {"Verdict", false}}};
  for (const io::Json& target : (*suite.summary)["targets"].items()) {
    const auto text = [&](std::string_view key) {
      return std::string(target[key].as_string().value_or(""));
    };
    const auto number = [&](std::string_view key, std::string_view prefix = "") {
      const std::optional<double> value = target[key].as_double();
      return value ? io::cat(prefix, show(*value, Unit::kPlain)) : std::string(kNoValue);
    };
    const std::string_view bound = text("bound") == "at_most" ? "≤ " : "≥ ";
    listing.rows.push_back(
        {text("title"), number("must", bound), number("aim", bound), number("measured"),
         target["low"].is_number() ? number("low") + number("high", " to ") : number("low"),
         text("verdict")});
  }
  return listing;
}

Listing contest_listing(const Suite& suite) {
  Listing listing{
      .title = "Every benchmark",
      .note =
          io::cat("Time is per completed operation; the interval is the ", kIntervalInWords,
                  ". Least share is the part of all pushes made by the producer that made fewest."),
      .columns = {{"Case", false},
                  {"Contender", false},
                  {"Time"},
                  {"Interval"},
                  {"Messages"},
                  {"p50"},
                  {"p99"},
                  {"p99.9"},
                  {"Least share"},
                  {"Lacks", false}}};
  for (const Case& contest : suite.cases) {
    for (const Entry& entry : contest.entries) {
      listing.rows.push_back(
          {contest.name + (entry.counter("oversubscribed") > 0 ? " (oversubscribed)" : ""),
           entry.contender, time_cell(entry.time),
           interval_cell(entry.interval, Unit::kNanoseconds),
           show(entry.counter("messages_per_second"), Unit::kPerSecond),
           time_cell(entry.counter("p50_ns")), time_cell(entry.counter("p99_ns")),
           time_cell(entry.counter("p999_ns")),
           show(entry.counter("min_producer_share"), Unit::kShare), entry.guarantees.lacks});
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
                show(metric.typical().value_or(std::nan("")), unit_of(metric.name))));
  }
  return counters.size() > kMostCounters ? in_words(counters, kMostCounters)
                                         : io::join(counters, ", ");
}

Listing plain_listing(const Suite& suite) {
  Listing listing{
      .title = "Every benchmark",
      .note = io::cat("Figures are medians; the interval is the ", kIntervalInWords, '.'),
      .columns = {{"Benchmark", false},
                  {"Real time"},
                  {"Interval"},
                  {"Standard deviation"},
                  {"CPU time"},
                  {"Counters", false}}};
  for (const Entry& entry : suite.entries) {
    const results::Metric* time = entry.benchmark->find(results::kRealTime);
    listing.rows.push_back(
        {entry.benchmark->name, time_cell(entry.time),
         interval_cell(entry.interval, Unit::kNanoseconds),
         time_cell(time != nullptr ? time->stddev.value_or(std::nan("")) : std::nan("")),
         time_cell(entry.counter(results::kCpuTime)), counters_cell(*entry.benchmark)});
  }
  return listing;
}

Listing unmeasured_listing(const Suite& suite) {
  Listing listing{.title = "Failed and skipped",
                  .columns = {{"Benchmark", false}, {"Outcome", false}, {"Message", false}}};
  for (const results::Benchmark& benchmark : suite.results->benchmarks) {
    if (benchmark.outcome == results::Outcome::kMeasured) continue;
    const bool failed = benchmark.outcome == results::Outcome::kError;
    listing.rows.push_back({benchmark.name, failed ? "failed" : "skipped", benchmark.message});
  }
  return listing;
}

// In weir's files, the library's own build type says nothing of how the benchmarks were built.
Listing context_listing(const Suite& suite) {
  Listing listing{.title = "Host and build", .columns = {{"Field", false}, {"Value", false}}};
  for (const auto& [key, value] : suite.results->context.fields) {
    if (key.starts_with("weir_contender.") || key.starts_with("weir_target.")) continue;
    if (suite.from_weir && key == "library_build_type") continue;
    listing.rows.push_back({key, value});
  }
  return listing;
}

}  // namespace

Listing contender_listing(const Suite& suite) {
  Listing listing{
      .title = "What each contender guarantees",
      .columns = {{"Contender", false}, {"Role", false}, {"Has", false}, {"Lacks", false}},
      .folded = false};
  std::vector<std::pair<std::string, bench::Guarantees>> contenders(suite.contenders.begin(),
                                                                    suite.contenders.end());
  std::stable_sort(contenders.begin(), contenders.end(),
                   [](const auto& a, const auto& b) { return a.second.role < b.second.role; });
  for (const auto& [name, guarantees] : contenders) {
    if (guarantees.has.empty() && guarantees.lacks.empty()) continue;
    listing.rows.push_back(
        {name, role_in_words(guarantees.role), guarantees.has, guarantees.lacks});
  }
  return listing;
}

std::vector<Listing> suite_listings(const Suite& suite) {
  std::vector<Listing> listings{duel_listing(suite), target_listing(suite),
                                suite.from_weir ? contest_listing(suite) : plain_listing(suite),
                                unmeasured_listing(suite), context_listing(suite)};
  if (suite.emulated) {
    for (Listing& listing : listings) listing.title += " (emulated)";
  }
  return listings;
}

Listing side_by_side_listing(std::span<const Suite> suites) {
  Listing listing{.title = "Real time in each file", .columns = {{"Benchmark", false}}};
  std::map<std::string_view, std::size_t> places;
  for (const Suite& suite : suites) {
    listing.columns.push_back({brief(suite.source()) + (suite.emulated ? " (emulated)" : "")});
    for (const Entry& entry : suite.entries) {
      const auto [place, added] = places.try_emplace(entry.benchmark->name, listing.rows.size());
      if (added)
        listing.rows.emplace_back(suites.size() + 1, std::string(kNoValue)).front() = entry.name;
      listing.rows[place->second][listing.columns.size() - 1] = time_cell(entry.time);
    }
  }
  return listing;
}

}  // namespace weir::tool::report
