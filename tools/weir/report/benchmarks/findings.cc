#include <algorithm>

#include "bench/stats/summary.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/answer.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/curves.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr double kWideInterval = 0.2;  // of the median

Highlight caution(std::string topic, std::string text) {
  return {Highlight::Tone::kCaution, std::move(topic), std::move(text)};
}

std::string name_and_time(const Entry& entry) {
  return io::cat(brief(entry.name), " at ", io::show(entry.time, Unit::kNanoseconds));
}

Highlight range_finding(const Suite& suite) {
  std::vector<const Entry*> timed;
  for (const Entry& entry : suite.entries) {
    if (!std::isnan(entry.time)) timed.push_back(&entry);
  }
  if (timed.empty()) return caution("Empty", "The file holds no measured time.");
  if (timed.size() == 1) {
    return {.topic = "Time",
            .text = io::cat("One benchmark was timed: ", name_and_time(*timed[0]), '.')};
  }
  const auto [least, most] = std::minmax_element(
      timed.begin(), timed.end(), [](const Entry* a, const Entry* b) { return a->time < b->time; });
  return {.topic = "Times",
          .text = io::cat("The ", io::counted(timed.size(), "benchmark"), " range from ",
                          name_and_time(**least), " to ", name_and_time(**most), '.')};
}

void add_noise(std::vector<Highlight>& findings, const Suite& suite) {
  std::size_t repeated = 0;
  std::size_t noisy = 0;
  const auto is_finalist = [](const Entry& entry) {
    return results::rounds_of(entry.benchmark, results::kRealTime).size() >=
           results::kRoundsForAnInterval;
  };
  const bool has_finalists =
      suite.from_weir && std::any_of(suite.entries.begin(), suite.entries.end(), is_finalist);
  for (const Entry& entry : suite.entries) {
    // A contender that was only screened is not meant to have a narrow one.
    if (!entry.interval || (has_finalists && !is_finalist(entry))) continue;
    ++repeated;
    if (entry.interval->high - entry.interval->low > kWideInterval * entry.time) ++noisy;
  }
  if (repeated == 0 && !suite.entries.empty()) {
    findings.push_back(caution("No intervals",
                               "The file holds no separate repetitions, so no interval can be "
                               "drawn, and a small difference may be noise."));
  } else if (noisy > 0) {
    findings.push_back(
        caution("Noise", io::cat("In ", noisy, " of ", io::counted(repeated, "repeated benchmark"),
                                 " the interval is wider than ",
                                 io::show(kWideInterval, Unit::kShare), " of the median.")));
  }
}

void add_failures(std::vector<Highlight>& findings, const Suite& suite) {
  std::vector<std::string> failed;
  for (const results::Benchmark& benchmark : suite.results->benchmarks) {
    if (benchmark.outcome != results::Outcome::kError) continue;
    failed.push_back(io::cat(brief(benchmark.name), " (", brief(benchmark.message), ')'));
  }
  if (failed.empty()) return;
  findings.push_back({Highlight::Tone::kWorse, "Failed",
                      io::cat(io::counted(failed.size(), "benchmark"),
                              " failed: ", io::in_words(failed, 2), '.')});
}

// Empty if they share no benchmark. The library changed what the time of a threaded row means, so
// those count only under one version.
std::vector<std::pair<double, std::string_view>> time_ratios(const Suite& base,
                                                             const Suite& other) {
  const bool same_library = base.field("library_version") == other.field("library_version");
  std::map<std::string_view, double> times;
  for (const Entry& entry : base.entries) times[entry.benchmark->name] = entry.time;
  std::vector<std::pair<double, std::string_view>> ratios;
  for (const Entry& entry : other.entries) {
    const auto found = times.find(entry.benchmark->name);
    if (found == times.end() || (entry.benchmark->threads > 1 && !same_library)) continue;
    const double ratio = entry.time / found->second;
    if (std::isnormal(ratio) && ratio > 0) ratios.emplace_back(ratio, entry.name);
  }
  std::sort(ratios.begin(), ratios.end());
  return ratios;
}

Highlight comparison_finding(const Suite& base, const Suite& other) {
  const auto ratios = time_ratios(base, other);
  if (ratios.empty()) {
    return {.topic = "Compared",
            .text = io::cat(brief(other.source()), " and ", brief(base.source()),
                            " have no comparable benchmark in common.")};
  }
  std::vector<double> values;
  values.reserve(ratios.size());
  for (const auto& ratio : ratios) values.push_back(ratio.first);
  std::string text =
      io::cat("In ", brief(other.source()), ", ", io::counted(ratios.size(), "shared benchmark"),
              " took ", io::show(bench::stats::geometric_mean(values), Unit::kRatio),
              " as long as in ", brief(base.source()));
  if (ratios.size() > 1) {
    text += io::cat(" (geometric mean), from ", io::show(values.front(), Unit::kRatio), " for ",
                    brief(ratios.front().second), " to ", io::show(values.back(), Unit::kRatio),
                    " for ", brief(ratios.back().second));
  }
  return {.topic = "Compared", .text = text + "."};
}

}  // namespace

std::vector<Highlight> first_findings(const Suite& suite) {
  std::vector<Highlight> findings = cautions(suite);
  add_failures(findings, suite);
  if (suite.emulated) return findings;
  std::vector<Highlight> answers = overall_findings(suite, Notation::kPage);
  if (answers.empty()) answers = curve_findings(suite, Notation::kPage);
  if (answers.empty()) answers = {range_finding(suite)};
  findings.insert(findings.end(), answers.begin(), answers.end());
  return findings;
}

std::vector<Highlight> further_findings(const Suite& suite) {
  if (suite.emulated) return {};
  std::vector<Highlight> findings;
  if (!overall_findings(suite, Notation::kPage).empty())
    findings = curve_findings(suite, Notation::kPage);
  for (Highlight& each : contest_findings(suite)) findings.push_back(std::move(each));
  add_noise(findings, suite);
  return findings;
}

std::vector<Highlight> comparison_findings(std::span<const Suite> suites) {
  std::vector<Highlight> findings;
  const Suite* base = nullptr;
  for (const Suite& suite : suites) {
    if (suite.emulated) continue;
    if (base == nullptr) {
      base = &suite;
    } else {
      findings.push_back(comparison_finding(*base, suite));
    }
  }
  return findings;
}

}  // namespace weir::tool::report
