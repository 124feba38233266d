#include "tools/weir/report/benchmarks/suite.h"

#include <algorithm>

#include "bench/stats/summary.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr double kConfidence = 0.95;

bool is_weirs(const results::Results& results) {
  return !results.context.field("weir_format").empty();
}

std::span<const double> time_samples(const results::Benchmark& benchmark) {
  const results::Metric* time = benchmark.find(results::kRealTime);
  return time == nullptr ? std::span<const double>() : time->samples;
}

std::string host_in_words(const results::Context& context, bool emulated) {
  std::vector<std::string> parts;
  for (const char* key : {"weir_cpu", "cpu_model", "host_name"}) {
    if (parts.empty() && !context.field(key).empty()) parts.push_back(brief(context.field(key)));
  }
  if (parts.empty()) parts.emplace_back("unnamed host");
  if (const auto kind = context.field("weir_architecture"); !kind.empty())
    parts.push_back(brief(kind));
  if (context.num_cpus > 0)
    parts.push_back(io::counted(static_cast<unsigned>(context.num_cpus), "CPU"));
  return io::join(parts, ", ") + (emulated ? " (emulated)" : "");
}

bench::Guarantees guarantees_of(const results::Context& context, std::string_view contender) {
  const auto field = [&](std::string_view part) {
    return std::string(context.field(io::cat("weir_contender.", contender, '.', part)));
  };
  const std::string role = field("role");
  return {bench::parse_role(role.empty() && contender == "weir" ? "weir" : role), field("has"),
          field("lacks")};
}

std::optional<Speedup> speedup_of(const Case& contest) {
  const Entry* weir = contest.fastest(bench::Role::kWeir);
  const auto peer = std::find_if(
      contest.entries.begin(), contest.entries.end(),
      [](const Entry& entry) { return bench::is_peer(entry.guarantees.role) && entry.time > 0; });
  if (weir == nullptr || peer == contest.entries.end()) return std::nullopt;
  const std::optional<results::Ratio> ratio = results::speedup(weir->benchmark, peer->benchmark);
  if (!ratio) return std::nullopt;
  return Speedup{peer->contender, ratio->middle.below, ratio->middle.above, ratio->value,
                 ratio->interval};
}

std::vector<Case> gather_cases(const Suite& suite) {
  std::vector<Case> cases;
  std::map<std::string_view, std::size_t> places;
  for (const Entry& entry : suite.entries) {
    const std::string_view name = filtered_name(*suite.results, entry.benchmark->name);
    const auto [place, added] = places.try_emplace(name, cases.size());
    if (added) cases.push_back({.name = std::string(name)});
    cases[place->second].entries.push_back(entry);
  }
  const auto rank = [](const Entry& entry) {
    return std::isnan(entry.time) ? HUGE_VAL : entry.time;
  };
  for (Case& contest : cases) {
    std::stable_sort(contest.entries.begin(), contest.entries.end(),
                     [&](const Entry& a, const Entry& b) { return rank(a) < rank(b); });
    contest.speedup = speedup_of(contest);
  }
  std::stable_partition(cases.begin(), cases.end(),
                        [](const Case& contest) { return is_basic_case(contest.name); });
  return cases;
}

}  // namespace

std::optional<Interval> interval_of(std::span<const double> samples) {
  if (samples.size() < 2) return std::nullopt;
  if (const auto interval = bench::stats::median_interval(samples, kConfidence)) return interval;
  const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
  return Interval{*least, *most};
}

const Entry* Case::fastest(bench::Role role) const {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.guarantees.role == role && entry.time > 0;
  });
  return found == entries.end() ? nullptr : &*found;
}

Suite::Suite(const SavedResults& saved)
    : results(&saved.results),
      summary(&saved.summary),
      from_weir(is_weirs(saved.results)),
      emulated(results::is_emulated(saved.results.context)),
      host(host_in_words(saved.results.context, emulated)) {
  for (const results::Benchmark& benchmark : results->benchmarks) {
    if (benchmark.outcome != results::Outcome::kMeasured) continue;
    Entry entry{.name = std::string(results::row_name(benchmark.name)),
                .benchmark = &benchmark,
                .time = benchmark.typical(results::kRealTime).value_or(std::nan("")),
                .interval = interval_of(time_samples(benchmark))};
    if (from_weir) {
      entry.contender = entry.name.substr(entry.name.rfind('/') + 1);
      entry.guarantees = guarantees_of(results->context, entry.contender);
      contenders.try_emplace(entry.contender, entry.guarantees);
    }
    entries.push_back(std::move(entry));
  }
  if (from_weir) cases = gather_cases(*this);
}

std::string_view filtered_name(const results::Results& results, std::string_view name) {
  if (!is_weirs(results)) return name;
  name = results::row_name(name);
  return name.substr(0, name.rfind('/'));
}

}  // namespace weir::tool::report
